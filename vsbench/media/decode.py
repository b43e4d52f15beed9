"""Reads video files. Times are seconds from the first frame, and pictures are upright."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image

from vsbench.api import Array
from vsbench.io.errors import UserError, user_errors

STEPS_PER_SECOND = 2
_SEEK_SECONDS = 10
_EPSILON = 1e-6


@contextmanager
def opened(path: Path) -> Iterator[av.container.InputContainer]:
    """Open a local file. Other protocols are blocked, so a playlist can't make FFmpeg fetch anything."""
    with (
        user_errors(f"{path} can't be read as a video, and may be truncated", av.FFmpegError, OSError),
        av.open(path.absolute(), options={"protocol_whitelist": "file"}) as container,
    ):
        yield container


@dataclass(frozen=True, eq=False)
class Clip:
    path: Path
    stream: int
    stamps: Array
    """(frames,) presentation stamps in display order."""
    time_base: Fraction
    duration: float

    @classmethod
    def open(cls, path: Path) -> "Clip":
        """Indexes the frames without decoding them."""
        with opened(path) as container:
            cover_art = av.stream.Disposition.attached_pic
            streams = [each for each in container.streams.video if not each.disposition & cover_art]
            if not streams:
                raise UserError(f"{path} has no picture{', only sound' if container.streams.audio else ''}.")
            stream, stamps, last = streams[0], [], 0
            ends: dict[int, float] = {}
            for packet in container.demux():
                if packet.is_corrupt:
                    raise UserError(f"{path} is truncated or damaged.")
                if (stamp := packet.dts if packet.pts is None else packet.pts) is None or not packet.size:
                    continue
                end = float((stamp + (packet.duration or 0)) * packet.time_base)
                ends[packet.stream_index] = max(end, ends.get(packet.stream_index, end))
                if packet.stream_index == stream.index and not packet.is_discard:
                    stamps.append(stamp)
                    last = packet.duration or last
            if len(set(stamps)) < 2 or not stream.time_base or container.format.name == "tty":
                raise UserError(f"{path} is not a video: it has no sequence of timed frames.")
            if max(ends.values()) < (promised := (container.duration or 0) / av.time_base) - 1:
                raise UserError(
                    f"{path} is truncated: it stops at {max(ends.values()):.1f} s of {promised:.1f} s."
                )
            order = np.unique(stamps)
            span = order[-1] - order[0] + (last or order[-1] - order[-2])
            tick = Fraction(stream.time_base.numerator, stream.time_base.denominator)
            return cls(path, stream.index, order, tick, float(int(span) * tick))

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

    def frame_at(self, times: Array) -> Array:
        """The frames that are showing at these times."""
        return np.clip(self.times.searchsorted(times + _EPSILON) - 1, 0, self.n_frames - 1)

    def picks(self) -> Array:
        """Two frames a second. A frame that stays on show for longer is taken once."""
        steps = math.ceil(self.duration * STEPS_PER_SECOND - _EPSILON)
        return np.unique(self.frame_at(np.arange(steps) / STEPS_PER_SECOND))

    def frames(self, wanted: Sequence[int] | Array) -> Iterator[av.VideoFrame]:
        """Decode these frames, whose numbers must rise. It skips long gaps and unneeded B-frames."""
        stamps = self.stamps[wanted].tolist()
        with opened(self.path) as container:
            stream = container.streams[self.stream]
            assert isinstance(stream, av.VideoStream)
            stream.codec_context.thread_type = "AUTO"
            # AVI's stamps are in decoding order, so its frames can only be counted.
            counted = container.format.name == "avi"
            needed, numbers = set(stamps), iter(self.stamps.tolist())

            def decoded() -> Iterator[tuple[int, av.VideoFrame]]:
                for packet in container.demux(stream):
                    skip = not counted and packet.pts is not None and packet.pts not in needed
                    stream.codec_context.skip_frame = "NONREF" if skip else "DEFAULT"
                    for frame in packet.decode():
                        assert isinstance(frame, av.VideoFrame)
                        yield next(numbers, stamps[-1]) if counted else frame.pts or 0, frame

            source, at, frame = decoded(), int(self.stamps[0]) - 1, None
            seekable = any(name in container.format.name for name in ("mp4", "matroska"))
            for stamp in stamps:
                if seekable and (stamp - at) * self.time_base > _SEEK_SECONDS:
                    # A second early, since seeking goes by decoding time.
                    container.seek(stamp - int(1 / self.time_base), stream=stream)
                    source = decoded()
                while at < stamp and (following := next(source, None)):
                    at, frame = following
                if frame is None or (stamp - at) * self.time_base > 1:
                    raise UserError(f"{self.path} is damaged: its frames stop decoding early.")
                yield frame

    def pictures(self, wanted: Sequence[int] | Array, size: tuple[int, int] | None = None) -> Iterable[Array]:
        """These frames as upright (height, width, 3) RGB, squeezed to `size` (width, height) if given."""
        scaler = VideoReformatter()
        for frame in self.frames(wanted):
            turns = round(frame.rotation / 90) % 4
            width, height = (size[::-1] if turns % 2 else size) if size else (None, None)
            picture = scaler.reformat(frame, width, height, "rgb24", interpolation="AREA").to_ndarray()
            yield np.rot90(picture, turns)

    def stills(self, times: Array, size: tuple[int, int] | None = None) -> list[Image.Image]:
        return [Image.fromarray(picture) for picture in self.pictures(self.frame_at(times), size)]
