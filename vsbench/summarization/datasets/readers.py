"""Opens a dataset with the reader that recognises it. The field's HDF5 layout is the default."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import lru_cache
from pathlib import Path

from vsbench.api.reader import Fields
from vsbench.core.registry import Registration, registered, registry
from vsbench.io.errors import UserError, user_errors
from vsbench.io.files import file_version, stamp
from vsbench.io.hdf5 import hdf5_errors

DEFAULT_READER = "hdf5"


def reader_for(path: Path) -> Registration:
    found = []
    for entry in registered("reader"):
        with user_errors(f"The reader '{entry.value.name}' of {entry.package} failed on {path}", Exception):
            found += [entry] * bool(entry.value.recognises(path))
    if found[1:]:
        names = " and ".join(f"'{entry.value.name}' ({entry.package})" for entry in found)
        raise UserError(f"The readers {names} all claim {path}. Uninstall all but one.")
    return found[0] if found else registry().entry("reader", DEFAULT_READER)


def version_of(path: Path) -> object:
    """A cheap value that changes whenever the dataset does."""
    return file_version(path) if path.is_dir() else stamp(path)


@contextmanager
def open_groups(path: Path) -> Iterator[Mapping[str, Fields]]:
    entry = reader_for(path)
    with (
        hdf5_errors(path)
        if entry.package == "vsbench"
        else user_errors(f"The reader '{entry.value.name}' failed on {path}", OSError, ValueError, KeyError)
    ):
        groups = entry.value.read(path)
        with groups if hasattr(groups, "__exit__") else nullcontext():
            yield groups


def open_group(path: Path, version: object, name: str) -> Fields:
    """One video of a large dataset, whose file stays open between calls."""
    if not path.is_dir() and stamp(path) != version:
        raise UserError(f"{path} changed while it was in use. Start again.")
    return _kept_open(path, version)[name]


@lru_cache(maxsize=4)
def _kept_open(path: Path, version: object) -> Mapping[str, Fields]:
    groups: Mapping[str, Fields] = reader_for(path).value.read(path)
    return groups
