"""Opens HDF5 files and reads their arrays, with messages that say what is wrong."""

import math
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from vsbench.io.arrays import Array
from vsbench.io.errors import UserError, user_errors

MAX_VALUES = 2**29


class InvalidData(ValueError):
    """A faulty array or video. Readers collect these, so that they can report every fault at once."""


@contextmanager
def open_hdf5(path: Path) -> Iterator[h5py.File]:
    with hdf5_errors(path), hdf5_file(path) as file:
        yield file


def hdf5_errors(path: Path) -> AbstractContextManager[None]:
    return user_errors(f"{path} is damaged, or is not an HDF5 file", OSError, RuntimeError)


def hdf5_file(path: Path) -> h5py.File:
    with user_errors(path, OSError), path.open("rb") as raw:
        head = raw.read(512).lstrip().lower()
    if head.startswith(b"version https://git-lfs"):
        raise UserError(
            f"{path} is a Git LFS pointer, not the data. Run `git lfs pull`, or download the file."
        )
    if b"<html" in head or b"<!doctype html" in head:
        raise UserError(f"{path} is an HTML page, not an HDF5 file. Download the raw file instead.")
    with hdf5_errors(path):
        return _open(path)


def _open(path: Path) -> h5py.File:
    """Open without a lock, because NFS may not give one and another program may hold it.

    If this process already has the file open, as a notebook may, HDF5 insists on the same kind of lock.
    """
    for locking in (False, "best-effort"):
        try:
            return h5py.File(path, locking=locking)
        except OSError as error:
            if "already open for write" in str(error):
                raise UserError(
                    f"Another program is writing {path}. Close the file there, or if that program crashed, "
                    "run `h5clear -s` on it."
                ) from error
            if "locking" not in str(error):
                raise
    return h5py.File(path, locking=True)


def check_numbers(dataset: Any, name: str) -> None:
    """Refuse, before it is read, what is not an array of numbers or is too large."""
    if getattr(dataset, "shape", None) is None or dataset.dtype.kind not in "biuf":
        raise InvalidData(f"`{name}` is {'missing' if dataset is None else 'not an array of numbers'}")
    if math.prod(dataset.shape) > MAX_VALUES:
        raise InvalidData(f"`{name}` has shape {dataset.shape}, past the limit of {MAX_VALUES:,} values")


def read_numbers(group: Mapping[str, Any], name: str) -> Array:
    """From an HDF5 group, or from any mapping of arrays, lists and numbers."""
    dataset: Any = group.get(name)
    if isinstance(dataset, list | tuple | range | int | float):
        dataset = np.asarray(dataset)
    check_numbers(dataset, name)
    array = np.asarray(dataset[()])
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise InvalidData(f"`{name}` holds NaN or infinity")
    return array


def read_integers(group: Mapping[str, Any], name: str) -> Array:
    array = read_numbers(group, name)
    if array.dtype.kind == "f" and (array % 1).any():
        raise InvalidData(f"`{name}` holds fractions")
    return array.astype(np.int64, copy=False)


def as_text(value: object) -> str:
    """An attribute or a scalar dataset, whether it was stored as text, bytes or a one-element array."""
    item = next(iter(np.asarray(value).ravel()), "")
    return item.decode(errors="replace") if isinstance(item, bytes) else str(item)
