"""Reads a folder of VID.npz files. An array stays on disk until a method asks for it."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from pathlib import Path

import numpy as np

from vsbench import Array, LazyArray, UserError, Video
from vsbench.io.arrays import unit_length
from vsbench.io.npz import peek_npz, read_npz
from vsbench.summarization.shots import find_shots, shots_from_cuts
from vsbench_qvhighlights.layout import FEATURES, STEP_SECONDS

SHOT_SECONDS = 5
"""The mean length of a shot in TVSum and SumMe."""
MOST_STEPS = 100_000


@dataclass(frozen=True)
class FeatureFile:
    path: Path
    shape: tuple[int, ...]
    checksum: str

    def features(self, steps: int) -> LazyArray:
        """Cut to this many steps, or padded with the last one."""
        return LazyArray(partial(_features, self, steps), (steps, self.shape[1]), self.checksum)

    def video(self, backbone: str | None) -> Video:
        """A step is a frame. The dataset has no shots, so for methods that use them they are found by KTS."""
        steps = self.shape[0]
        shots = LazyArray(partial(_shots, self), (_shot_count(steps), 2), self.checksum)
        return Video(self.features(steps), np.arange(steps), steps, shots, backbones={"": backbone})


def _shot_count(steps: int) -> int:
    return math.ceil(steps * STEP_SECONDS / SHOT_SECONDS)


@lru_cache(maxsize=4)
def _read(file: FeatureFile) -> Array:
    if _peek(file.path)[0] != file:
        raise UserError(f"{file.path} changed while it was in use. Start again.")
    features = read_npz(file.path, FEATURES)[FEATURES]
    if features.dtype.kind not in "biuf" or not np.isfinite(features).all():
        raise UserError(f"{file.path}: `{FEATURES}` holds something other than finite numbers.")
    return unit_length(features) if features.shape[1] > 1 else features.astype(np.float32)


def _features(file: FeatureFile, steps: int) -> Array:
    return np.asarray(_read(file)[np.arange(steps).clip(max=file.shape[0] - 1)])


@cache
def _shots(file: FeatureFile) -> Array:
    return shots_from_cuts(find_shots(_read(file), _shot_count(file.shape[0]))[1:], file.shape[0])


def _peek(path: Path) -> tuple[FeatureFile, int | None]:
    """Also a checksum of the name of its backbone, if it has one."""
    shape, checksums = peek_npz(path, FEATURES)
    if len(shape) != 2 or 0 in shape or shape[0] > MOST_STEPS:
        raise UserError(f"{path}: `{FEATURES}` has shape {shape}, not (1 to {MOST_STEPS:,} steps, dim).")
    return FeatureFile(path, shape, f"crc32 {checksums[FEATURES]}"), checksums.get("backbone")


@dataclass(frozen=True)
class FeatureFolder:
    path: Path
    files: dict[str, FeatureFile]
    """By `vid`."""
    backbone: str | None
    """`vsbench data extract` records it. The released files don't."""

    @classmethod
    def read(cls, path: Path) -> "FeatureFolder":
        peeked = {each.stem: _peek(each) for each in sorted(path.glob("[!.]*.npz"))}
        kinds = {vid: (file.shape[1], backbone) for vid, (file, backbone) in peeked.items()}
        for usual, _ in Counter(kinds.values()).most_common(1):
            if odd := [vid for vid, kind in kinds.items() if kind != usual]:
                raise UserError(f"{path / odd[0]}.npz has another width or backbone than the other files.")
        files = {vid: file for vid, (file, _) in peeked.items()}
        named = read_npz(next(iter(files.values())).path, "backbone") if files else {}
        return cls(path, files, str(named["backbone"]) if named else None)

    @property
    def dim(self) -> int:
        return next(iter(self.files.values())).shape[1]

    @property
    def title(self) -> str:
        """A released folder that `features` links to gives its name."""
        return f"{self.backbone or self.path.resolve().name} ({self.dim}-d)"

    def are_copies(self, vid: str, other: str) -> bool:
        return np.array_equal(_read(self.files[vid]), _read(self.files[other]))
