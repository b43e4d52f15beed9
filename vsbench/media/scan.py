"""Measures the frames that are decoded on the way to the picks, so that no second pass is needed."""

from array import array
from collections import deque
from functools import cached_property

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from vsbench.io.arrays import Array
from vsbench.media.decode import Clip

BLEND_SECONDS = 0.2
_SIDE = 32
_BLACK = 20
_QUARTERS = np.eye(4, dtype=np.float32).repeat(_SIDE // 4, 0) * 4 / _SIDE
_FOUR_BY_FOUR = np.kron(_QUARTERS, _QUARTERS)
SAMPLE = np.dtype(
    [(name, np.float32) for name in ("brightness", "contrast", "lit", "change", "drift", "bend")]
)
"""What is kept of a frame, in levels from 0 to 255.

`lit` is the share of the picture that isn't black. `change` is the difference from the sample before.
`drift` is the difference across the last 2 x BLEND_SECONDS, and `bend` is how far the picture in the middle
of that time is from a mix of its ends.
"""


class Thumbnails:
    def __init__(self) -> None:
        self._sample, self._average = VideoReformatter(), VideoReformatter()

    def of(self, frame: av.VideoFrame) -> Array:
        """(3, pixels) RGB. Each is the mean of nine of the frame's pixels, as reading them all is slow."""
        points = self._sample.reformat(
            frame, 3 * _SIDE, 3 * _SIDE, "yuv420p", interpolation="POINT", threads=1
        )
        small = self._average.reformat(points, _SIDE, _SIDE, "rgb24", interpolation="AREA", threads=1)
        return np.ascontiguousarray(small.to_ndarray().reshape(-1, 3).T, np.float32)


class Scan:
    """Most B-frames are never decoded, so the samples lie a few frames apart."""

    def __init__(self, clip: Clip) -> None:
        self.clip = clip
        self._numbers, self._values, self._colours = array("q"), array("f"), bytearray()
        self._recent: deque[tuple[float, Array]] = deque()
        self._thumbnails = Thumbnails()

    def add(self, number: int, frame: av.VideoFrame) -> None:
        if number >= self.clip.n_frames or (self._numbers and number <= self._numbers[-1]):
            return
        now, picture, recent = self.clip.times[number], self._thumbnails.of(frame), self._recent
        change = np.abs(picture - recent[-1][1]).mean() if recent else 0
        while len(recent) > 2 and now - recent[1][0] >= 2 * BLEND_SECONDS:
            recent.popleft()
        drift = bend = 0
        if len(recent) > 1:
            (then, first), (between, middle) = recent[0], recent[(len(recent) + 1) // 2]
            step = picture - first
            drift = np.abs(step).mean()
            bend = np.abs(first + step * float((between - then) / (now - then)) - middle).mean()
        recent.append((now, picture))
        contrast, lit = picture.std(1).max(), (picture.max(0) > _BLACK).mean()
        self._numbers.append(number)
        self._values.extend((picture.mean(), contrast, lit, change, drift, bend))
        self._colours += (picture @ _FOUR_BY_FOUR).astype(np.uint8).tobytes()

    def colours(self, frames: Array) -> Array:
        """(frames, 48) each as 4 x 4 pixels of RGB."""
        rows = np.frombuffer(self._colours, np.uint8).reshape(len(self.numbers), -1)
        return np.asarray(rows[self.numbers[:-1].searchsorted(frames)])

    @cached_property
    def numbers(self) -> Array:
        """(samples,) the frames that were measured."""
        return np.array(self._numbers)

    @cached_property
    def samples(self) -> Array:
        """(samples,) of SAMPLE."""
        return np.frombuffer(self._values, SAMPLE)
