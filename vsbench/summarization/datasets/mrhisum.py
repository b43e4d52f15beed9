"""Presents Mr.HiSum (Sul et al., 2023) in the usual layout. In it, a step is a frame.

Its authors ship one file without features, to which users add them. TripleSumm's authors ship NAME_gt.h5,
with each kind of features in a NAME_feat_KIND_MODEL.h5 beside it.
It uses h5py's low-level calls, which take half the time on a file of 30,000 small groups.
"""

import glob
from collections.abc import Container, Iterator, Mapping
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
    "features": [b"features"],
    "picks": [b"features", b"gt_summary"],
    "n_frames": [b"features", b"gt_summary"],
    "change_points": [b"change_points"],
    "shot_spans": [b"change_points"],
    "user_summary": [b"gt_summary"],
    "gtscore": [b"gtscore", b"gt_score"],
    "user_scores": [b"gtscore", b"gt_score"],  # later papers report tau and rho against it
}
"""Each usual field, and those of Mr.HiSum's that it may come from."""


def _first_group(file: h5py.File) -> Container[str]:
    first: Container[str] = next((each for each in map(file.get, file) if isinstance(each, h5py.Group)), ())
    return first


def recognises(path: Path) -> bool:
    with suppress(UserError), open_hdf5(path) as file:
        first = _first_group(file)
        return "gt_summary" in first and "user_summary" not in first and "picks" not in first
    return False


def visual_files(path: Path) -> list[Path]:
    name = path.stem.removesuffix("_gt")
    return sorted(path.parent.glob(f"{glob.escape(name)}_feat_visual*.h5")) if name != path.stem else []


def is_feature_file(path: Path) -> bool:
    """Whether it has TripleSumm's name for such a file, and a bare array for each video."""
    with suppress(UserError):
        if "_feat_" in path.name:
            with open_hdf5(path) as file:
                return isinstance(file.get(next(iter(file), "/")), h5py.Dataset)
    return False


class FeatureFile(Mapping[str, Any]):
    def __init__(self, path: Path) -> None:
        self._file = hdf5_file(path)

    def __getitem__(self, name: str) -> dict[str, Any]:
        return {"features": self._file[name]}

    def __iter__(self) -> Iterator[str]:
        return map(str, self._file)

    def __len__(self) -> int:
        return len(self._file)


def _link_names(group: h5py.h5g.GroupID) -> list[bytes]:
    names: list[bytes] = []
    group.links.iterate(names.append)
    return names


class MrHiSumFile(Mapping[str, Any]):
    def __init__(self, path: Path) -> None:
        self._file = hdf5_file(path)
        self._root, self.attrs = self._file["/"].id, dict(self._file.attrs)
        self._visual: h5py.File | None = None
        if "features" in _first_group(self._file):
            return
        match visual_files(path):
            case []:
                self.attrs["no_features"] = (
                    f"{path} has labels and no features. Mr.HiSum's features come from YouTube-8M: add them "
                    "with its authors' preprocessing script, or use the copy that TripleSumm's authors ship."
                )
            case [visual]:
                self._visual, self.attrs["backbone"] = hdf5_file(visual), visual.stem
            case [one, other, *_]:
                raise UserError(f"Both {one} and {other} hold visual features. Keep one beside {path.name}.")

    def __getitem__(self, name: str) -> "_Video | None":
        group = h5py.h5o.open(self._root, encoded := name.encode())
        if not isinstance(group, h5py.h5g.GroupID):
            return None
        links = {each: (group, each) for each in _link_names(group)}
        if self._visual and self._visual.id.links.exists(encoded):
            links[b"features"] = self._visual.id, encoded
        return _Video(links)

    def __iter__(self) -> Iterator[str]:
        return (name.decode() for name in _link_names(self._root))

    def __len__(self) -> int:
        return len(self._root)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for file in filter(None, (self._file, self._visual)):
            file.close()


class _Video(Mapping[str, Array]):
    def __init__(self, links: Mapping[bytes, tuple[h5py.h5g.GroupID, bytes]]) -> None:
        """`links` says where each of Mr.HiSum's fields lies."""
        self._links, self._arrays = links, dict[bytes, Array]()
        self._names = {name: each for name in _SOURCES for each in _SOURCES[name][::-1] if each in links}

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __getitem__(self, name: str) -> Array:
        stored = self._read(self._names[name])
        match name:
            case "picks":
                return np.arange(len(np.atleast_1d(stored)))
            case "n_frames":
                return np.array(len(np.atleast_1d(stored)))
            case "change_points" if stored.shape[1:] == (2,) and len(stored):
                return _inclusive(stored, len(self["picks"]))
        return stored

    def _read(self, name: bytes) -> Array:
        if name not in self._arrays:
            dataset = h5py.h5o.open(*self._links[name])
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
