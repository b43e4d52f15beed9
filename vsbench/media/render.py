"""Writes a summary as an H.264 file, with its sound in step."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from heapq import merge
from pathlib import Path
from typing import Any

import av
import numpy as np

from vsbench.api.context import Progress
from vsbench.media.display import encoder_chain
from vsbench.media.highlights import Summary
from vsbench.media.sound import RATE, has_sound, summary_sound

TICK = Fraction(1, 90_000)
_X264 = {"crf": "22", "preset": "superfast", "bf": "0"}


def _pictures(summary: Summary, progress: Progress) -> Iterator[av.VideoFrame]:
    """Each kept frame, of even size, stamped with its time in the summary and how long it shows."""
    clip, offset, done = summary.clip, 0.0, 0
    width, height = (max(2, side // 2 * 2) for side in clip.size)
    numbers = np.concatenate([np.arange(first, last + 1) for first, last in summary.parts])
    frames = clip.shown(numbers, partial(encoder_chain, size=(width, height), first=clip.first_frame))
    for (first, last), (start, end) in zip(summary.parts, summary.spans, strict=True):
        times = np.concatenate([[start], clip.times[first + 1 : last + 1], [end]]) - start + offset
        ticks = np.rint(times / float(TICK)).astype(int).tolist()
        for tick, following, frame in zip(ticks[:-1], ticks[1:], frames, strict=False):
            frame.pts, frame.duration, frame.time_base = tick, following - tick, TICK
            frame.pict_type = av.video.frame.PictureType.NONE
            yield frame
            progress("writing the summary", done := done + 1, len(numbers), {})
        offset += end - start


def _describe(encoder: av.VideoCodecContext, frame: av.VideoFrame) -> None:
    encoder.width, encoder.height, encoder.pix_fmt = frame.width, frame.height, frame.format.name
    encoder.sample_aspect_ratio, encoder.thread_type = Fraction(1), "AUTO"
    for name in ("colorspace", "color_range", "color_primaries", "color_trc"):
        setattr(encoder, name, getattr(frame, name))


def render(summary: Summary, path: Path, progress: Progress) -> None:
    clip = summary.clip
    with av.open(str(path), "w", "mp4", container_options={"movflags": "+faststart"}) as out:
        rate = Fraction(clip.n_frames / clip.duration).limit_denominator(1001)
        video = out.add_stream("libx264", rate, dict(_X264), time_base=TICK)
        assert isinstance(video, av.VideoStream)
        audio = out.add_stream("aac", RATE, layout="stereo") if has_sound(clip) else None
        durations: dict[int | None, int] = {}

        def write(packets: list[Any]) -> None:
            for packet in packets:
                packet.duration = durations.pop(packet.pts, 0)  # the last frame's is lost otherwise
                out.mux(packet)

        sounds = summary_sound(clip, summary.spans) if audio else ()
        for frame in merge(_pictures(summary, progress), sounds, key=lambda each: each.time or 0):
            if isinstance(frame, av.AudioFrame):
                assert audio
                out.mux(audio.encode(frame))
                continue
            assert isinstance(frame, av.VideoFrame)
            if not video.codec_context.is_open:
                _describe(video.codec_context, frame)
            durations[frame.pts] = frame.duration
            write(video.encode(frame))
        write(video.encode(None))
        if audio:
            out.mux(audio.encode(None))
