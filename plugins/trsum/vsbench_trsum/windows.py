"""Cuts videos into windows of step indices (section III-A)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vsbench import Array, Video

NOTHING = -1
"""Stands for padding in a window, and for the mask token in what the generator is shown."""


def sequential(steps: int, length: int, shift: int = 0) -> Array:
    """(windows, length) runs of consecutive steps, cut at `shift` plus every multiple of `length`."""
    starts = np.union1d(0, np.arange(shift % length, steps, length))
    frames = starts[:, None] + np.arange(length)
    return np.where(frames < np.append(starts[1:], steps)[:, None], frames, NOTHING)


def dilated(steps: int, length: int) -> Array:
    """(windows, length) every n-th step from each of n offsets, where n = ceil(steps / length)."""
    frames = np.arange(-(-steps // length) * length).reshape(length, -1).T
    return np.where(frames < steps, frames, NOTHING)


def for_scoring(steps: int, length: int) -> Array:
    """Both kinds, unshifted. A video that fits one window would get the same one twice, so it gets one."""
    whole = sequential(steps, length)
    return whole if steps <= length else np.concatenate([whole, dilated(steps, length)])


@dataclass(frozen=True)
class Windows:
    frames: Array
    """(windows, length) indices into the videos laid end to end, with padding at the right."""
    video: Array
    """(windows,) the video that each came from."""


def for_epoch(videos: Sequence[Video], length: int, rng: np.random.Generator, both: bool = True) -> Windows:
    """Both kinds for every video, or sequential ones alone, with a fresh shift for each, in random order."""
    shifts = rng.integers(-(length // 2), length // 2, len(videos), endpoint=True)
    cuts = [
        np.concatenate([sequential(video.steps, length, shift), *[dilated(video.steps, length)] * both])
        for video, shift in zip(videos, shifts.tolist(), strict=True)
    ]
    frames = np.concatenate(cuts)
    owner = np.repeat(np.arange(len(videos)), [len(cut) for cut in cuts])
    offsets = np.cumsum([0, *(video.steps for video in videos)])
    frames = np.where(frames == NOTHING, NOTHING, frames + offsets[owner, None])
    order = rng.permutation(len(frames))
    return Windows(frames[order], owner[order])
