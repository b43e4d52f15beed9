"""Finds the exact frames of hard cuts, so that no frame of the next shot flashes by."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vsbench.api.context import Progress
from vsbench.api.video import Video
from vsbench.io.arrays import Array
from vsbench.media.scan import Scan, Thumbnails
from vsbench.summarization.shots import shots_from_cuts

_SHARPNESS = 3
"""A cut changes the picture this many times as much as the frames around it do."""
_LEAST_CHANGE = 2
NEW_SLIDE = 0.5
"""One slide of text differs from the next by little more than this."""
_NEW_SCENE = 0.4
"""Times the picture's contrast. A smaller jump may be a sudden move, or a new line on a slide."""
_AROUND = 4


def sharp_changes(scan: Scan, progress: Progress, at_least: float = _LEAST_CHANGE) -> Array:
    """(frames,) how much each frame differs from the one before, if that stands out, and otherwise 0."""
    numbers, change = scan.numbers, scan.samples["change"]
    gaps = np.diff(numbers, prepend=numbers[0] - 1)
    usual = np.median(sliding_window_view(np.pad(change / gaps, _AROUND, "reflect"), 2 * _AROUND + 1), 1)
    least = np.maximum(at_least, _SHARPNESS * usual)
    sharp = np.zeros(scan.clip.n_frames)
    sharp[numbers] = np.where((gaps == 1) & (change > least), change, 0)

    # Encoders mostly start a keyframe at a cut. Where one didn't, the skipped frames are decoded after all.
    clear = (change > _NEW_SCENE * scan.samples["contrast"]) | (change > _SHARPNESS**2 * gaps * usual)
    unsure = np.flatnonzero((gaps > 1) & (change > least + (gaps - 1) * usual) & clear)
    stretches = [range(numbers[each - 1], numbers[each] + 1) for each in unsure]
    frames = scan.clip.frames([number for stretch in stretches for number in stretch])
    thumbnails = Thumbnails()
    for done, (sample, stretch) in enumerate(zip(unsure, stretches, strict=True), 1):
        pictures = [thumbnails.of(next(frames)) for _ in stretch]
        steps = np.abs(np.diff(pictures, axis=0)).mean((1, 2))
        sharp[stretch[1:]] = np.where(steps > least[sample], steps, 0)
        progress("cuts", done, len(unsure), {})
    return sharp


def hard_cuts(scan: Scan, changes: Array) -> Array:
    """The frames that start a new scene."""
    contrast = np.interp(np.arange(len(changes)), scan.numbers, scan.samples["contrast"])
    return np.flatnonzero(changes > _NEW_SCENE * contrast)


def snap_to_cuts(video: Video, changes: Array) -> Video:
    """Move each shot's start to the sharpest change of picture in the step before it, if one stands out."""
    bounds = video.shots[1:, 0]
    earlier = video.picks[video.picks.searchsorted(bounds) - 1]
    cuts = []
    for first, last in zip(earlier + 1, bounds, strict=True):
        if (step := changes[first : last + 1]).any():
            cuts.append(first + step.argmax())
        elif last < video.n_frames - 1:  # the last frame alone is no shot
            cuts.append(last)
    return replace(video, shots=shots_from_cuts(np.array(cuts, int), video.n_frames))
