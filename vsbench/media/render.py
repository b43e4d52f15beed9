"""Writes a summary as an H.264 file, with its sound in step."""

from collections.abc import Iterator
from fractions import Fraction
from heapq import merge
from pathlib import Path
from typing import Any

import av
import numpy as np

from vsbench.api import Array
from vsbench.media.decode import Clip, opened
from vsbench.media.highlights import Summary

TICK = Fraction(1, 90_000)
RATE = 48_000


def _pictures(summary: Summary) -> Iterator[tuple[float, float, av.VideoFrame]]:
    """Each kept frame, upright and of even size, with its time in the summary and how long it shows."""
    clip, offset, size = summary.clip, 0.0, None
    numbers = [np.arange(first, last + 1) for first, last in summary.parts]
    frames = clip.frames(np.concatenate(numbers))
    for part, (start, end) in zip(numbers, summary.spans, strict=True):
        for number, frame in zip(part, frames, strict=False):
            if turns := round(frame.rotation / 90) % 4:
                upright = np.rot90(frame.to_ndarray(format="rgb24"), turns)
                frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(upright, np.uint8), "rgb24")
            size = size or (max(2, frame.width // 2 * 2), max(2, frame.height // 2 * 2))
            shown = min(clip.times[number + 1], end) - clip.times[number]
            yield offset + clip.times[number] - start, shown, frame.reformat(*size, "yuv420p")
        offset += end - start


def _sound_between(clip: Clip, start: float, samples: int) -> Array:
    """(2, samples) from `start` on, and silent wherever the file has no sound."""
    sound = np.zeros((2, samples), np.float32)
    with opened(clip.path) as container:
        if start > 1:
            container.seek(int((clip.start + start - 1) * av.time_base))
        resampler, at = av.AudioResampler("fltp", "stereo", RATE), None
        for frame in (each for raw in container.decode(audio=0) for each in resampler.resample(raw)):
            stamped = round(((frame.time or 0) - clip.start - start) * RATE)
            # Stamps are rounded in some containers, so they count only where the sound really jumps.
            at = stamped if at is None or abs(stamped - at) > RATE // 50 else at
            if at >= samples:
                break
            piece = frame.to_ndarray()[:, max(0, -at) : samples - at]
            sound[:, max(0, at) : max(0, at) + piece.shape[1]] = piece
            at += frame.samples
    return sound


def _sounds(summary: Summary) -> Iterator[tuple[float, float, av.AudioFrame]]:
    elapsed, written = 0.0, 0
    for start, end in summary.spans:
        elapsed += end - start
        sound = _sound_between(summary.clip, start, round(elapsed * RATE) - written)
        for first in range(0, sound.shape[1], RATE // 4):
            frame = av.AudioFrame.from_ndarray(sound[:, first : first + RATE // 4].copy(), "fltp", "stereo")
            frame.sample_rate, frame.time_base, frame.pts = RATE, Fraction(1, RATE), written
            yield written / RATE, frame.samples / RATE, frame
            written += frame.samples


def render(summary: Summary, path: Path) -> None:
    clip, pictures = summary.clip, _pictures(summary)
    with opened(clip.path) as container:
        source = container.streams[clip.stream]
        assert isinstance(source, av.VideoStream)
        has_sound, aspect = bool(container.streams.audio), source.sample_aspect_ratio
    with av.open(str(path), "w", "mp4", container_options={"movflags": "+faststart"}) as out:
        rate = Fraction(clip.n_frames / clip.duration).limit_denominator(1001)
        options = {"crf": "20", "preset": "veryfast", "bf": "0"}
        video = out.add_stream("libx264", rate, options, time_base=TICK)
        assert isinstance(video, av.VideoStream)
        audio = out.add_stream("aac", RATE, layout="stereo") if has_sound else None
        durations: dict[int | None, int] = {}

        def write(packets: list[Any]) -> None:
            for packet in packets:
                packet.duration = durations.pop(packet.pts, 0)  # the last frame's is lost otherwise
                out.mux(packet)

        for time, length, frame in merge(
            pictures, _sounds(summary) if audio else (), key=lambda each: each[0]
        ):
            if isinstance(frame, av.AudioFrame):
                assert audio
                out.mux(audio.encode(frame))
                continue
            assert isinstance(frame, av.VideoFrame)
            if not video.codec_context.is_open:
                video.codec_context.width, video.codec_context.height = frame.width, frame.height
                video.codec_context.sample_aspect_ratio = aspect or Fraction(1)
                for name in ("colorspace", "color_range", "color_primaries", "color_trc"):
                    setattr(video.codec_context, name, getattr(frame, name))
            frame.pts, frame.time_base = round(time / TICK), TICK
            frame.pict_type = av.video.frame.PictureType.NONE
            durations[frame.pts] = int(length / TICK + 1e-3)
            write(video.encode(frame))
        write(video.encode(None))
        if audio:
            out.mux(audio.encode(None))
