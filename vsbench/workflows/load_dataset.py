"""`vsbench.load_dataset`: the videos and folds, as a method gets them."""

from vsbench.api import Dataset
from vsbench.core.benchmark import open_benchmark
from vsbench.io.files import Location


def load_dataset(
    protocol: Location, data: Location | None = None, *, splits: Location | None = None
) -> Dataset:
    """`items` maps each key to its label-free `Video`, and each of `folds` has `train` and `test` keys."""
    return open_benchmark(protocol, data, splits).load()
