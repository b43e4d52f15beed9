"""Moves shot boundaries to the exact frames of the cuts, so that no frame of the next shot flashes by."""

from dataclasses import replace

import numpy as np

from vsbench.api import Array, Video
from vsbench.media.decode import Clip
from vsbench.summarization.shots import shots_from_cuts

_THUMBNAIL = (32, 32)
_SHARPNESS = 3
"""A cut changes the picture this many times as much as its step's other frames do."""
_LEAST_CHANGE = 2


def picks_to_the_end(clip: Clip) -> Array:
    """The usual picks and the last frame, without which a cut in the last half second can't be seen."""
    return np.union1d(clip.picks(), clip.n_frames - 1)


def snap_to_cuts(clip: Clip, video: Video) -> Video:
    """Move each boundary to the sharpest change of picture in the step before it, if one stands out."""
    bounds = video.shots[1:, 0]
    earlier = video.picks[video.picks.searchsorted(bounds) - 1]
    wanted = sorted(
        {frame for first, last in zip(earlier, bounds, strict=True) for frame in range(first, last + 1)}
    )
    pictures, change, before = clip.pictures(wanted, _THUMBNAIL), np.zeros(clip.n_frames), None
    for frame, picture in zip(wanted, pictures, strict=False):
        change[frame] = 0 if before is None else np.abs(picture - before).mean()
        before = picture.astype(np.int16)
    cuts = []
    for first, last in zip(earlier + 1, bounds, strict=True):
        step = change[first : last + 1]
        if step.max() > max(_LEAST_CHANGE, _SHARPNESS * np.median(step)):
            cuts.append(first + step.argmax())
        elif last < clip.n_frames - 1:  # the last frame alone is no shot
            cuts.append(last)
    return replace(video, shots=shots_from_cuts(np.array(cuts, int), video.n_frames))
