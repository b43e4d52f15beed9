"""Opens HDF5 files and reads their arrays, with messages that say what is wrong."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np

from vsbench.api import Array
from vsbench.errors import UserError, blame

MAX_VALUES = 2**29


class Unfit(ValueError):
    """What is wrong with one video. Readers collect these, so that all are reported at once."""


@contextmanager
def open_hdf5(path: Path) -> Iterator[h5py.File]:
    with blame(path, OSError), path.open("rb") as raw:
        head = raw.read(512).lstrip().lower()
    if head.startswith(b"version https://git-lfs"):
        raise UserError(
            f"{path} is a Git LFS pointer, not the data. Run `git lfs pull`, or download the file."
        )
    if b"<html" in head or b"<!doctype html" in head:
        raise UserError(f"{path} is an HTML page, not an HDF5 file. Download the raw file instead.")
    with (
        blame(f"{path} is damaged, or is not an HDF5 file", OSError, RuntimeError),
        h5py.File(path, locking=False) as file,
    ):
        yield file


def numbers(group: h5py.Group, name: str) -> Array:
    dataset = group.get(name)
    if not isinstance(dataset, h5py.Dataset) or dataset.dtype.kind not in "biuf" or dataset.shape is None:
        raise Unfit(f"`{name}` is {'missing' if dataset is None else 'not an array of numbers'}")
    if math.prod(dataset.shape) > MAX_VALUES:
        raise Unfit(f"`{name}` has shape {dataset.shape}, past the limit of {MAX_VALUES:,} values")
    array = np.asarray(dataset[()])
    if not np.isfinite(array).all():
        raise Unfit(f"`{name}` holds NaN or infinity")
    return array


def integers(group: h5py.Group, name: str) -> Array:
    array = numbers(group, name)
    if (array % 1).any():
        raise Unfit(f"`{name}` holds fractions")
    return array.astype(np.int64)


def text(value: object) -> str:
    """An attribute or a scalar dataset, whether it was stored as text, bytes or a one-element array."""
    item = np.asarray(value).ravel()[0]
    return item.decode(errors="replace") if isinstance(item, bytes) else str(item)
