"""Reads and checks one video's label-free fields."""

from collections.abc import Container, Iterable, Sequence
from operator import le
from typing import Any

import numpy as np

from vsbench.api.reader import Fields
from vsbench.io.arrays import Array, unit_length
from vsbench.io.hdf5 import InvalidData, as_text, read_integers, read_numbers
from vsbench.summarization.shots import default_count, find_shots, shots_from_cuts

MAX_STEPS = 100_000
MAX_FRAMES = 10_000_000
USUAL_STRIDE = 15
TEST_FIELDS = ("picks", "n_frames", "change_points", "user_summary")
_NAME_FIELDS = ("video_name", "video_id", "title")
_FCSN_FIELDS = {"feature": "features", "length": "n_frames"}


def field_names(group: Iterable[str]) -> dict[str, str]:
    """Maps each field's usual name to its name in this group. FCSN's files use other names."""
    names = list(group)
    fcsn = "feature" in names and "features" not in names
    renamed = {old: new for old, new in _FCSN_FIELDS.items() if fcsn and new not in names}
    return {renamed.get(name, name): name for name in names}


def read_video(group: Fields, fields: dict[str, str], segment: bool) -> tuple[Array, Array, int, Array]:
    """Its features as they are stored, its picks, its number of frames and its shots."""
    if "features" not in fields:
        raise InvalidData(
            f"`features` is missing. It has `{'`, `'.join(fields)}`, and needs `features`, "
            f"and to be tested `{'`, `'.join(TEST_FIELDS)}`"
        )
    stored = group.get(fields["features"])
    stored = np.asarray(stored) if isinstance(stored, list) else stored
    shape = getattr(stored, "shape", None)
    if shape is not None and (len(shape) != 2 or 0 in shape):
        raise InvalidData(f"`features` has shape {shape}, not (steps, dim)")
    if shape is not None and shape[0] > MAX_STEPS:
        raise InvalidData(f"`features` has {shape[0]:,} steps, past the limit of {MAX_STEPS:,}")
    problems: list[str] = []
    try:
        features = read_numbers({fields["features"]: stored}, fields["features"])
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
        cuts = picks[find_shots(unit_length(features), default_count(n_frames))[1:]] if segment else picks[:0]
        shots = shots_from_cuts(cuts, n_frames)
    return features, picks, n_frames, shots


def read_unfeatured(group: Fields, fields: dict[str, str]) -> tuple[Array, Array, int, Array]:
    """As `read_video`, for a dataset that has only labels. Its features are 0 wide."""
    if not 0 < (steps := read_integers(group, "picks").size) <= MAX_STEPS:
        raise InvalidData(f"it has {steps:,} steps, outside 1 to {MAX_STEPS:,} (the limit)")
    picks, n_frames, shots = _read_timeline(group, fields, steps)
    return (
        np.empty((steps, 0)),
        picks,
        n_frames,
        shots_from_cuts(picks[:0], n_frames) if shots is None else shots,
    )


def _read_timeline(group: Fields, fields: dict[str, str], steps: int) -> tuple[Array, int, Array | None]:
    shots = read_integers(group, "change_points") if "change_points" in fields else None
    if shots is not None and (shots.ndim != 2 or shots.shape[1] != 2 or not len(shots)):
        raise InvalidData(f"`change_points` has shape {shots.shape}, not (shots, 2)")
    picks = read_integers(group, "picks").ravel() if "picks" in fields else None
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
    if picks[0] < 0 or picks[-1] >= n_frames or (picks[1:] <= picks[:-1]).any():
        problems.append(f"`picks` must rise, and lie within the video's {n_frames} frames")
    if problems:
        raise InvalidData(*problems)
    return picks, n_frames, shots


def _shot_problems(shots: Array, n_frames: int) -> list[str]:
    starts, ends = shots.T.tolist()
    if [*starts, n_frames] == [0, *(end + 1 for end in ends)] and all(map(le, starts, ends)):
        return []
    jumps = shots[:, 0] - np.append(0, shots[:-1, 1] + 1)
    faults = {
        "leave a gap before frame": shots[jumps > 0, 0],
        "overlap at frame": shots[jumps < 0, 0],
        "hold a shot that ends before it starts, at frame": shots[shots[:, 1] < shots[:, 0], 0],
        f"end beyond the video's {n_frames} frames, at frame": shots[shots[:, 1] >= n_frames, 1],
        "leave a gap at the end, after frame": shots[-1:, 1][shots[-1:, 1] < n_frames - 1],
    }
    return [f"the shots in `change_points` {fault} {at[0]}" for fault, at in faults.items() if len(at)]


def video_names(group: Fields, fields: Container[str] | None = None) -> tuple[str, ...]:
    """What a group's fields and attributes call its video."""
    return texts_of(group, group if fields is None else fields, _NAME_FIELDS)


def texts_of(group: Fields, fields: Container[str], names: Sequence[str]) -> tuple[str, ...]:
    """The texts in those of the group's `fields`, and then of its attributes, that have these names."""
    values: list[Any] = [group.get(name) for name in names if name in fields]
    values = [
        each if isinstance(each, str | bytes) else each[()]
        for each in values
        if isinstance(each, str | bytes) or hasattr(each, "shape")
    ]
    attributes = getattr(group, "attrs", {})
    values += [attributes[name] for name in names if name in attributes]
    return tuple(filter(None, (as_text(value).strip() for value in values)))
