"""`vsbench.load_dataset`: the videos and folds, as a method gets them."""

from collections.abc import Mapping

from vsbench.api.task import Dataset
from vsbench.core.benchmark import open_benchmark
from vsbench.io.files import Location, as_paths


def load_dataset(
    protocol: Location,
    data: Location | None = None,
    *,
    splits: Location | None = None,
    streams: Mapping[str, Location] | None = None,
) -> Dataset:
    """`items` maps each key to its label-free `Video`. `folds` have `train`, `validation` and `test` keys."""
    return open_benchmark(protocol, data, splits).load(as_paths(streams))
