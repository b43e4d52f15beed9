"""Reads video files. Times are seconds from the first frame, and pictures are as a player shows them."""

import math
from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import av
import numpy as np
from PIL import Image

from vsbench.api.context import Progress
from vsbench.io.arrays import Array
from vsbench.io.errors import UserError, warn
from vsbench.media.containers import opened, packets
from vsbench.media.display import Size, ordinary_colours, rgb_chain, shown_size
from vsbench.media.filters import filtered

STEPS_PER_SECOND = 2
ROUNDING = 0.002
"""Seconds. Some containers round their stamps to a millisecond."""
_EPSILON = 1e-6
_COUNTED = ("avi", "mpeg", "h264", "hevc")
"""Their frames are counted: AVI stamps in decoding order, MPEG-PS only some frames, and bare streams none."""
_JOIN = 3
"""Where two MPEG-TS recordings are joined, FFmpeg calls one of this many frames before the join corrupt."""

Numbers = Sequence[int] | Array
Watcher = Callable[[int, av.VideoFrame], None]
"""Is shown each frame that gets decoded, with its number."""


def _picture_stream(path: Path, container: av.container.InputContainer) -> av.VideoStream:
    cover_art = av.stream.Disposition.attached_pic
    streams = [each for each in container.streams.video if not each.disposition & cover_art]
    if not streams:
        raise UserError(f"{path} has no picture{', only sound' if container.streams.audio else ''}.")
    return streams[0]


@dataclass(frozen=True, eq=False)
class Clip:
    path: Path
    stream: int
    stamps: Array
    """(frames,) presentation stamps in display order."""
    keyframes: Array
    """The stamps at which decoding can start."""
    time_base: Fraction
    duration: float
    pixel_shape: Fraction

    @classmethod
    def open(cls, path: Path, progress: Progress = lambda *_: None) -> "Clip":
        """Indexes the frames without decoding them."""
        with opened(path) as container:
            stream, counted = _picture_stream(path, container), container.format.name in _COUNTED
            stamps, keyframes, last, end, lag = array("q"), array("q"), 0, 0.0, 0
            in_ts, suspects = container.format.name == "mpegts", list[int]()
            for packet in packets(container):
                ours = packet.stream_index == stream.index
                if ours and in_ts and packet.is_keyframe:
                    suspects = [each for each in suspects if len(stamps) - each > _JOIN]
                suspects += [len(stamps)] * (packet.is_corrupt and (ours or not in_ts))
                stamp = packet.dts if packet.pts is None else packet.pts
                if counted and ours:
                    if not stamps and packet.dts is not None:
                        lag = stamp - packet.dts
                    stamp = max((packet.dts or 0) + lag, stamps[-1] + max(last, 1) if stamps else stamp or 0)
                if stamp is None:
                    continue
                end = max(end, (stamp + (packet.duration or 0)) * float(packet.time_base))
                if ours and not packet.is_discard:
                    stamps.append(stamp)
                    last = packet.duration or last
                    if packet.is_keyframe and packet.pts is not None and not counted:
                        keyframes.append(stamp)
                    if not len(stamps) % 5000:
                        progress("finding frames", len(stamps), None, {})
            if suspects:
                raise UserError(f"{path} is truncated or damaged.")
            if in_ts and all(path.stat().st_size % size for size in (188, 192, 204)):
                warn(f"{path} ends early, in the middle of a packet. What there is of it is used.")
            order = np.unique(stamps)
            if len(order) < 2 or not stream.time_base or container.format.name == "tty":
                raise UserError(f"{path} is not a video: it has no sequence of timed frames.")
            if end < (promised := (container.duration or 0) / av.time_base) - 1:
                raise UserError(f"{path} is truncated: it stops at {end:.1f} s of {promised:.1f} s.")
            span = order[-1] - order[0] + (last or order[-1] - order[-2])
            tick, shape = (
                Fraction(each.numerator, each.denominator)
                for each in (stream.time_base, stream.sample_aspect_ratio or Fraction(1))
            )
            starts = np.union1d(np.array(keyframes), order[0])
            return cls(path, stream.index, order, starts, tick, float(int(span) * tick), shape)

    @cached_property
    def times(self) -> Array:
        """(frames + 1,) when each frame starts, and then when the last one ends."""
        return np.append((self.stamps - self.stamps[0]) * float(self.time_base), self.duration)

    @property
    def start(self) -> float:
        return float(int(self.stamps[0]) * self.time_base)

    @property
    def n_frames(self) -> int:
        return len(self.stamps)

    @cached_property
    def first_frame(self) -> av.VideoFrame:
        return next(self.frames([0]))

    @property
    def size(self) -> Size:
        """The picture's width and height on a screen."""
        return shown_size(self.first_frame, self.pixel_shape)

    def frame_at(self, times: Array) -> Array:
        """The frames that are showing at these times."""
        return np.asarray(self.times.searchsorted(times + _EPSILON) - 1).clip(0, self.n_frames - 1)

    def picks(self) -> Array:
        """Two frames a second. A frame that stays on show for longer is taken once."""
        steps = math.ceil(self.duration * STEPS_PER_SECOND - _EPSILON)
        return np.unique(self.frame_at(np.arange(steps) / STEPS_PER_SECOND))

    def _decoded(self, stamps: Array, throughout: bool) -> Iterator[tuple[int, av.VideoFrame]]:
        """The frames with these stamps and those that they depend on, each with its stamp.

        Unless `throughout`, it skips from a wanted frame to the keyframe before the next one.
        """
        needed, numbers = set(stamps.tolist()), iter(self.stamps.tolist())
        keys = self.keyframes[self.keyframes.searchsorted(stamps, "right") - 1]
        with opened(self.path) as container:
            stream = container.streams[self.stream]
            assert isinstance(stream, av.VideoStream)
            decoder, counted = stream.codec_context, container.format.name in _COUNTED
            decoder.thread_type = "AUTO"
            decoder.open()  # before any frame is skipped, since AV1's decoder would go on skipping
            at, reached = int(self.stamps[0]) - 1, int(self.stamps[0])

            def decode(packet: Any) -> Iterator[tuple[int, av.VideoFrame]]:
                nonlocal at
                for frame in decoder.decode(packet):
                    at = next(numbers, at) if counted else frame.pts or 0
                    yield at, frame

            skipping = False
            for packet in packets(container, stream):
                key = keys[min(int(stamps.searchsorted(at, "right")), len(keys) - 1)]
                if not throughout and not skipping and key > reached:
                    skipping = True
                    decoder.flush_buffers()
                if skipping and packet.pts != key:
                    continue
                skipping, reached = False, max(reached, packet.pts or reached)
                spare = not counted and packet.pts is not None and packet.pts not in needed
                decoder.skip_frame = "NONREF" if spare else "DEFAULT"
                yield from decode(packet)
            yield from decode(None)

    def frames(self, wanted: Numbers, watch: Watcher | None = None) -> Iterator[av.VideoFrame]:
        """Decode these frames, whose numbers must rise, as they are stored."""
        stamps = self.stamps[wanted]
        source, at, frame = self._decoded(stamps, bool(watch)), int(self.stamps[0]) - 1, None
        for stamp in stamps.tolist():
            while at < stamp and (following := next(source, None)):
                at, frame = following
                if watch and at >= self.stamps[0]:
                    watch(int(self.stamps.searchsorted(at)), frame)
            if frame is None or (stamp - at) * self.time_base > 1:
                raise UserError(f"{self.path} is damaged: its frames stop decoding early.")
            yield frame

    def shown(
        self, wanted: Numbers, chain_for: Callable[[av.VideoFrame], list[str]], watch: Watcher | None = None
    ) -> Iterator[av.VideoFrame]:
        """These frames after one of `display`'s chains of filters. A number may be repeated."""
        numbers, copies = np.unique(np.asarray(wanted, int), return_counts=True)
        repeats = dict(zip(numbers.tolist(), copies.tolist(), strict=True))
        if self.first_frame.interlaced_frame:  # the deinterlacer looks at both neighbours
            numbers = np.unique(np.clip(numbers[:, None] + [-1, 0, 1], 0, self.n_frames - 1))

        def numbered() -> Iterator[av.VideoFrame]:
            for number, frame in zip(numbers.tolist(), self.frames(numbers, watch), strict=True):
                frame.pts = number
                yield frame

        for number, frame in zip(numbers.tolist(), filtered(numbered(), chain_for), strict=True):
            yield from [frame] * repeats.get(number, 0)

    def pictures(
        self, wanted: Numbers, size: Size | None = None, watch: Watcher | None = None
    ) -> Iterator[Array]:
        """These frames as (height, width, 3) RGB, squeezed to `size` (width, height) if given."""
        chain = partial(rgb_chain, size=size or self.size, first=self.first_frame)
        return map(ordinary_colours, self.shown(wanted, chain, watch))

    def stills(self, times: Array, size: Size | None = None) -> list[Image.Image]:
        numbers, places = np.unique(self.frame_at(np.asarray(times)), return_inverse=True)
        images = [Image.fromarray(picture) for picture in self.pictures(numbers, size)]
        return [images[place] for place in places]
