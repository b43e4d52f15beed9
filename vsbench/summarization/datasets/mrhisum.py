"""Presents Mr.HiSum's file (Sul et al., 2023) in the usual layout. In it, a step is a frame.

It uses h5py's low-level calls, which take half the time on a file of 30,000 small groups.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

import h5py
import numpy as np

from vsbench.io.arrays import Array
from vsbench.io.errors import UserError
from vsbench.io.hdf5 import check_numbers, hdf5_file, open_hdf5

_SOURCES = {
    "features": b"features",
    "picks": b"features",
    "n_frames": b"features",
    "change_points": b"change_points",
    "shot_weights": b"change_points",
    "user_summary": b"gt_summary",
    "gtscore": b"gtscore",
}
"""Each usual field, and the one of Mr.HiSum's that it comes from."""


def recognises(path: Path) -> bool:
    with suppress(UserError), open_hdf5(path) as file:
        first = next((each for each in map(file.get, file) if isinstance(each, h5py.Group)), ())
        return "gt_summary" in first and "user_summary" not in first and "picks" not in first
    return False


def _link_names(group: h5py.h5g.GroupID) -> list[bytes]:
    names: list[bytes] = []
    group.links.iterate(names.append)
    return names


class MrHiSumFile(Mapping[str, Any]):
    def __init__(self, path: Path) -> None:
        self._file = hdf5_file(path)
        self._root, self.attrs = self._file["/"].id, self._file.attrs

    def __getitem__(self, name: str) -> "_Video | None":
        group = h5py.h5o.open(self._root, name.encode())
        return _Video(group) if isinstance(group, h5py.h5g.GroupID) else None

    def __iter__(self) -> Iterator[str]:
        return (name.decode() for name in _link_names(self._root))

    def __len__(self) -> int:
        return len(self._root)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()


class _Video(Mapping[str, Array]):
    def __init__(self, group: h5py.h5g.GroupID) -> None:
        self._group, self._arrays, stored = group, dict[bytes, Array](), _link_names(group)
        self._names = [name for name, source in _SOURCES.items() if source in stored]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __getitem__(self, name: str) -> Array:
        if name not in self._names:
            raise KeyError(name)
        stored = self._read(_SOURCES[name])
        match name:
            case "picks":
                return np.arange(len(stored))
            case "n_frames":
                return np.array(len(stored))
            case "change_points" if stored.shape[1:] == (2,) and len(stored):
                return _inclusive(stored, len(self["features"]))
            case "shot_weights" if stored.shape[1:] == (2,):
                return np.asarray(stored[:, 1] - stored[:, 0])  # as its evaluator weighs a shot
        return stored

    def _read(self, name: bytes) -> Array:
        if name not in self._arrays:
            dataset = h5py.h5o.open(self._group, name)
            # HDF5 is asked for each of these only once: that takes longer than reading a small array.
            form = SimpleNamespace(
                shape=getattr(dataset, "shape", None), dtype=getattr(dataset, "dtype", None)
            )
            check_numbers(form, name.decode())
            self._arrays[name] = np.empty(form.shape, form.dtype)
            dataset.read(h5py.h5s.ALL, h5py.h5s.ALL, self._arrays[name])
        return self._arrays[name]


def _inclusive(shots: Array, steps: int) -> Array:
    """(shots, 2) first and last steps. A stored shot may end at its last step, or at the one after that."""
    shots = shots.copy()
    if (shots[1:, 0] == shots[:-1, 1]).all():
        shots[:-1, 1] -= 1
    if shots[-1, 1] == steps:
        shots[-1, 1] -= 1
    return shots
