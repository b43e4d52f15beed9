"""Reads the label-free part of a dataset in the field's HDF5 layout."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import h5py
import numpy as np

from vsbench.api import Array, Video
from vsbench.io.arrays import unit_length
from vsbench.io.errors import UserError
from vsbench.io.files import natural_key, stamp
from vsbench.io.hdf5 import InvalidData, as_text, open_hdf5, read_integers, read_numbers
from vsbench.summarization.datasets.identity import Evidence, VideoIndex, identify
from vsbench.summarization.shots import default_count, find_shots, shots_from_cuts

MAX_STEPS = 100_000
MAX_FRAMES = 10_000_000
USUAL_STRIDE = 15
TEST_FIELDS = ("picks", "n_frames", "change_points", "user_summary")
_NAME_FIELDS = ("video_name", "video_id", "title")
_FCSN_FIELDS = {"feature": "features", "length": "n_frames"}


@dataclass(frozen=True)
class VideoFile:
    path: Path
    index: VideoIndex
    videos: dict[str, Video]
    lacks: dict[str, list[str]]
    """For videos that can only train, the fields that they would need to be tested."""
    problems: list[str]
    backbone: str | None
    synthetic: bool

    @property
    def dim(self) -> int:
        return next(iter(self.videos.values())).dim

    @property
    def features(self) -> str:
        """What made the features, as tables show it."""
        return f"{self.backbone or self.path.stem} ({self.dim}-d)"


def raise_problems(path: Path, problems: list[str]) -> None:
    if problems:
        more = f"\n`vsbench data check {path}` lists all {len(problems)} problems."
        raise UserError(f"{path}: {problems[0]}.{more if problems[1:] else ''}")


def field_names(group: h5py.Group) -> dict[str, str]:
    """Maps each field's usual name to its name in this group. FCSN's files use other names."""
    fcsn = "feature" in group and "features" not in group
    renamed = {old: new for old, new in _FCSN_FIELDS.items() if fcsn and new not in group}
    return {renamed.get(name, name): name for name in group}


def read_videos(path: Path, dataset: str = "", segment: bool = True) -> VideoFile:
    """Read a file's videos. If `dataset` is a standard one, the file must hold that dataset's videos.

    With `segment`, shots are found for videos that have none. Without it, each such video is one shot.
    """
    found = _read_groups(path, stamp(path), segment)
    if found.problems:
        return found
    index = identify(path.name, found.index.videos, dataset)
    videos = {key: found.videos[group] for key, group in index.groups.items()}
    lacks = {key: found.lacks[group] for key, group in index.groups.items() if group in found.lacks}
    return replace(found, index=index, videos=videos, lacks=lacks)


@lru_cache(maxsize=2)
def _read_groups(path: Path, stamp: object, segment: bool) -> VideoFile:
    """The last files are kept until they change, because one command asks for them several times."""
    videos, evidence, lacks, problems = {}, {}, {}, []
    with open_hdf5(path) as file:
        backbone = as_text(file.attrs["backbone"]) if "backbone" in file.attrs else None
        synthetic = bool(file.attrs.get("synthetic", False))
        for name in sorted(file, key=natural_key):
            if not isinstance(group := file.get(name), h5py.Group):
                continue
            fields, evidence[name] = field_names(group), Evidence(video_names(group))
            if lacking := [each for each in TEST_FIELDS if each not in fields]:
                lacks[name] = lacking
            try:
                video = videos[name] = _read_video(group, fields, segment)
            except InvalidData as problem:
                problems += [f"{name}: {each}" for each in problem.args]
                continue
            if fields.keys() & {"n_frames", "change_points"}:  # otherwise its length is a guess
                evidence[name] = replace(evidence[name], frames=video.n_frames, steps=video.steps)
    if not evidence:
        raise UserError(f"{path} holds no videos. It needs one group for each, with `features` in it.")
    widths = {name: video.dim for name, video in videos.items()}
    for usual, _ in Counter(widths.values()).most_common(1):
        problems += [
            f"{name}: `features` are {width} wide, and other videos' are {usual}"
            for name, width in widths.items()
            if width != usual
        ]
    index = VideoIndex(path.name, evidence, {name: name for name in evidence})
    return VideoFile(path, index, videos, lacks, problems, backbone, synthetic)


def _read_video(group: h5py.Group, fields: dict[str, str], segment: bool) -> Video:
    if "features" not in fields:
        raise InvalidData(
            f"`features` is missing. It has `{'`, `'.join(fields)}`, and needs `features`, "
            f"and to be tested `{'`, `'.join(TEST_FIELDS)}`"
        )
    shape = getattr(group.get(fields["features"]), "shape", None)
    if shape is not None and (len(shape) != 2 or 0 in shape):
        raise InvalidData(f"`features` has shape {shape}, not (steps, dim)")
    if shape is not None and shape[0] > MAX_STEPS:
        raise InvalidData(f"`features` has {shape[0]:,} steps, past the limit of {MAX_STEPS:,}")
    problems: list[str] = []
    try:
        features = unit_length(read_numbers(group, fields["features"]))
    except InvalidData as problem:
        if shape is None:
            raise
        problems += problem.args
    try:
        assert shape is not None
        picks, n_frames, shots = _read_timeline(group, fields, shape[0])
    except InvalidData as problem:
        problems += problem.args
    if problems:
        raise InvalidData(*problems)
    if shots is None:
        cuts = picks[find_shots(features, default_count(n_frames))[1:]] if segment else picks[:0]
        shots = shots_from_cuts(cuts, n_frames)
    return Video(features, picks, n_frames, shots)


def _read_timeline(group: h5py.Group, fields: dict[str, str], steps: int) -> tuple[Array, int, Array | None]:
    shots = read_integers(group, "change_points") if "change_points" in group else None
    if shots is not None and (shots.ndim != 2 or shots.shape[1] != 2 or not len(shots)):
        raise InvalidData(f"`change_points` has shape {shots.shape}, not (shots, 2)")
    picks = read_integers(group, "picks").ravel() if "picks" in group else None
    if picks is not None and len(picks) != steps:
        raise InvalidData(f"there are {len(picks)} `picks` for {steps} rows of `features`")

    if "n_frames" in fields:
        counts = read_integers(group, fields["n_frames"]).ravel()
        if len(counts) != 1:
            raise InvalidData("`n_frames` is not one number")
        n_frames = int(counts[0])
    elif shots is not None:
        n_frames = int(shots[-1, 1]) + 1
    else:
        n_frames = steps * USUAL_STRIDE if picks is None else int(picks[-1]) + USUAL_STRIDE
    if not steps <= n_frames <= MAX_FRAMES:
        raise InvalidData(
            f"`n_frames` is {n_frames:,}, outside {steps:,} (its steps) to {MAX_FRAMES:,} (the limit)"
        )
    if picks is None:
        picks = np.arange(steps) * n_frames // steps

    problems = _shot_problems(shots, n_frames) if shots is not None else []
    if picks[0] < 0 or picks[-1] >= n_frames or (np.diff(picks) <= 0).any():
        problems.append(f"`picks` must rise, and lie within the video's {n_frames} frames")
    if problems:
        raise InvalidData(*problems)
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


def video_names(group: h5py.Group) -> tuple[str, ...]:
    """What a group's fields and attributes call its video."""
    values = [group[name][()] for name in _NAME_FIELDS if isinstance(group.get(name), h5py.Dataset)]
    values += [group.attrs[name] for name in _NAME_FIELDS if name in group.attrs]
    return tuple(filter(None, (as_text(value).strip() for value in values)))
