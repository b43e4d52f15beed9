"""`vsbench.load_dataset`: the videos and folds, as a method gets them."""

from collections.abc import Mapping

from vsbench.api.task import Dataset
from vsbench.core.benchmark import Needs, open_benchmark, raw_inputs
from vsbench.io.files import Location, as_paths


def load_dataset(
    protocol: Location,
    data: Location | None = None,
    *,
    splits: Location | None = None,
    streams: Mapping[str, Location] | None = None,
    captions: Location | None = None,
    videos: Location | None = None,
    query: bool = False,
) -> Dataset:
    """`items` maps each key to its label-free `Video`. `folds` have `train`, `validation` and `test` keys."""
    inputs = {name: path for name, path in raw_inputs(captions, videos).items() if path or query}
    return open_benchmark(protocol, data, splits).load(Needs(as_paths(streams), inputs))
