"""Reads the label-free part of a dataset in the field's HDF5 layout."""

from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import h5py
import numpy as np

from vsbench.api import Array, Video
from vsbench.data.catalog import CATALOG
from vsbench.data.hdf5 import Unfit, integers, numbers, open_hdf5, text
from vsbench.errors import UserError
from vsbench.files import natural, stamp
from vsbench.video.shots import default_count, find_shots, shots_from_cuts

MAX_STEPS = 100_000
MAX_FRAMES = 10_000_000
USUAL_STRIDE = 15
TEST_FIELDS = ("picks", "n_frames", "change_points", "user_summary")


@dataclass
class VideoFile:
    path: Path
    videos: dict[str, Video] = field(default_factory=dict)
    groups: dict[str, str] = field(default_factory=dict)
    """The group behind each key. They differ where a standard dataset's videos were renamed."""
    lacks: dict[str, list[str]] = field(default_factory=dict)
    """For videos that can only train, the fields that they would need to be tested."""
    problems: list[str] = field(default_factory=list)
    backbone: str | None = None
    synthetic: bool = False

    @property
    def dim(self) -> int:
        return int(next(iter(self.videos.values())).features.shape[1])


def refuse(path: Path, problems: list[str]) -> None:
    if problems:
        more = f"\n`vsbench data check {path}` lists all {len(problems)} problems."
        raise UserError(f"{path}: {problems[0]}.{more if problems[1:] else ''}")


def unit_length(features: Array) -> Array:
    wide = features.astype(np.float64)
    norms = np.linalg.norm(wide, axis=1, keepdims=True)
    return (wide / np.where(norms > 0, norms, 1)).astype(np.float32)


def read_videos(path: Path) -> VideoFile:
    """The last file is kept until it changes, because one command asks for it several times."""
    return _read_videos(path, stamp(path))


@lru_cache(maxsize=1)
def _read_videos(path: Path, stamp: object) -> VideoFile:
    found = VideoFile(path)
    with open_hdf5(path) as file:
        found.backbone = text(file.attrs["backbone"]) if "backbone" in file.attrs else None
        found.synthetic = bool(file.attrs.get("synthetic", False))
        for name in sorted(file, key=natural):
            if not isinstance(group := file.get(name), h5py.Group):
                continue
            found.groups[name] = name
            if lacks := [each for each in TEST_FIELDS if each not in group]:
                found.lacks[name] = lacks
            try:
                found.videos[name] = _read_video(group)
            except Unfit as problem:
                found.problems += [f"{name}: {each}" for each in problem.args]
    if not found.groups:
        raise UserError(f"{path} holds no videos. It needs one group for each, with `features` in it.")
    widths = {name: video.features.shape[1] for name, video in found.videos.items()}
    for usual, _ in Counter(widths.values()).most_common(1):
        found.problems += [
            f"{name}: `features` are {width} wide, and other videos' are {usual}"
            for name, width in widths.items()
            if width != usual
        ]
    _standard_names(found)
    return found


def _standard_names(found: VideoFile) -> None:
    """Call a standard dataset's videos video_1, video_2 and so on, whatever the file calls them."""
    by_length = {video.n_frames: name for name, video in found.videos.items()}
    for standard in CATALOG.values():
        keys = [f"video_{number + 1}" for number in range(len(standard.frames))]
        if len(found.groups) == len(keys) and set(by_length) == set(standard.frames):
            found.groups = {key: by_length[frames] for key, frames in zip(keys, standard.frames, strict=True)}
            found.videos = {key: found.videos[name] for key, name in found.groups.items()}
            found.lacks = {
                key: found.lacks[name] for key, name in found.groups.items() if name in found.lacks
            }


def _read_video(group: h5py.Group) -> Video:
    shape = getattr(group.get("features"), "shape", None)
    if shape is not None and (len(shape) != 2 or 0 in shape):
        raise Unfit(f"`features` has shape {shape}, not (steps, dim)")
    if shape is not None and shape[0] > MAX_STEPS:
        raise Unfit(f"`features` has {shape[0]:,} steps, past the limit of {MAX_STEPS:,}")
    problems: list[str] = []
    try:
        features = unit_length(numbers(group, "features"))
    except Unfit as problem:
        if shape is None:
            raise
        problems += problem.args
    try:
        assert shape is not None
        picks, n_frames, shots = _read_timeline(group, shape[0])
    except Unfit as problem:
        problems += problem.args
    if problems:
        raise Unfit(*problems)
    if shots is None:
        shots = shots_from_cuts(picks[find_shots(features, default_count(n_frames))[1:]], n_frames)
    return Video(features, picks, n_frames, shots)


def _read_timeline(group: h5py.Group, steps: int) -> tuple[Array, int, Array | None]:
    shots = integers(group, "change_points") if "change_points" in group else None
    if shots is not None and (shots.ndim != 2 or shots.shape[1] != 2 or not len(shots)):
        raise Unfit(f"`change_points` has shape {shots.shape}, not (shots, 2)")
    picks = integers(group, "picks").ravel() if "picks" in group else None
    if picks is not None and len(picks) != steps:
        raise Unfit(f"there are {len(picks)} `picks` for {steps} rows of `features`")

    if "n_frames" in group:
        counts = integers(group, "n_frames").ravel()
        if len(counts) != 1:
            raise Unfit("`n_frames` is not one number")
        n_frames = int(counts[0])
    elif shots is not None:
        n_frames = int(shots[-1, 1]) + 1
    else:
        n_frames = steps * USUAL_STRIDE if picks is None else int(picks[-1]) + USUAL_STRIDE
    if not steps <= n_frames <= MAX_FRAMES:
        raise Unfit(
            f"`n_frames` is {n_frames:,}, outside {steps:,} (its steps) to {MAX_FRAMES:,} (the limit)"
        )
    if picks is None:
        picks = np.arange(steps) * n_frames // steps

    problems = _shot_problems(shots, n_frames) if shots is not None else []
    if picks[0] < 0 or picks[-1] >= n_frames or (np.diff(picks) <= 0).any():
        problems.append(f"`picks` must rise, and lie within the video's {n_frames} frames")
    if problems:
        raise Unfit(*problems)
    return picks, n_frames, shots


def _shot_problems(shots: Array, n_frames: int) -> list[str]:
    jumps = shots[:, 0] - np.append(0, shots[:-1, 1] + 1)
    faults = {
        "leave a gap before frame": shots[jumps > 0, 0],
        "overlap at frame": shots[jumps < 0, 0],
        "hold a shot that ends before it starts, at frame": shots[shots[:, 1] < shots[:, 0], 0],
        f"end beyond the video's {n_frames} frames, at frame": shots[shots[:, 1] >= n_frames, 1],
        "leave a gap at the end, after frame": shots[-1:, 1][shots[-1:, 1] < n_frames - 1],
    }
    return [f"the shots in `change_points` {fault} {at[0]}" for fault, at in faults.items() if len(at)]
