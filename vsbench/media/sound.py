"""Reads a video's sound: the pieces that a summary keeps, or all of it for finding speech."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial

import av
import numpy as np

from vsbench.io.arrays import Array
from vsbench.media.containers import opened, packets
from vsbench.media.decode import Clip
from vsbench.media.filters import filtered

RATE, MONO_RATE = 48_000, 16_000
FADE = RATE // 50
"""Samples over which each piece fades in and out, so that no cut clicks."""
_CHUNK = RATE // 4
_WARM_UP = 0.5
"""Seconds. A decoder needs the packets just before a piece."""
_STEREO = f"aformat=sample_fmts=fltp:sample_rates={RATE}:channel_layouts=stereo"


def _buffer(frame: av.AudioFrame) -> str:
    layout = f"sample_fmt={frame.format.name}:channel_layout={frame.layout.name}"
    return f"abuffer=sample_rate={frame.sample_rate}:{layout}:time_base={frame.time_base}"


def _decoded(clip: Clip, spans: Sequence[tuple[float, float]]) -> Iterator[av.AudioFrame]:
    """The first sound track around these spans. It reads from the start, as some containers can't seek it."""
    near = (np.array(spans) + clip.start).T + np.array([[-_WARM_UP], [_WARM_UP]])
    with opened(clip.path) as container:
        stream, time = container.streams.audio[0], clip.start
        for packet in packets(container, stream):
            time = time if packet.pts is None else packet.pts * float(packet.time_base)
            if near[0].searchsorted(time + (packet.duration or 0) * packet.time_base) > near[1].searchsorted(
                time
            ):
                with suppress(av.InvalidDataError):  # a recording may start in the middle of a packet
                    yield from packet.decode()


def _placed(clip: Clip, spans: Sequence[tuple[float, float]]) -> Iterator[tuple[int, Array]]:
    """Stretches of (2, samples), each with the sample of the clip at which it starts."""
    at = None
    for frame in filtered(_decoded(clip, spans), lambda each: [_buffer(each), _STEREO]):
        stamped = (at or 0) if frame.time is None else round((frame.time - clip.start) * RATE)
        # Stamps are rounded in some containers, so they count only where the sound really jumps.
        at = stamped if at is None or abs(stamped - at) > RATE // 50 else at
        yield at, frame.to_ndarray()
        at += frame.samples


def _faded(frame: av.AudioFrame, samples: int) -> list[str]:
    fade = min(FADE, samples // 2) or 1
    fades = (("in", 0), ("out", samples - fade))
    return [_buffer(frame), *(f"afade=t={way}:ss={first}:ns={fade}:curve=hsin" for way, first in fades)]


def summary_sound(clip: Clip, spans: Sequence[tuple[float, float]]) -> Iterator[av.AudioFrame]:
    """The spans' sound, one after another, in stereo. It is silent wherever the file has no sound."""
    source = _placed(clip, spans)
    ahead = next(source, None)

    def piece(start: int, samples: int) -> Iterator[av.AudioFrame]:
        nonlocal ahead
        for done in range(0, samples, _CHUNK):
            sound = np.zeros((2, size := min(_CHUNK, samples - done)), np.float32)
            while ahead and (at := ahead[0] - start - done) < size:
                heard = ahead[1][:, max(0, -at) : size - at]
                sound[:, max(0, at) : max(0, at) + heard.shape[1]] = heard
                if at + ahead[1].shape[1] > size:
                    break
                ahead = next(source, None)
            frame = av.AudioFrame.from_ndarray(sound, "fltp", "stereo")
            frame.sample_rate, frame.time_base, frame.pts = RATE, Fraction(1, RATE), done
            yield frame

    elapsed, written = 0.0, 0
    for start, end in spans:
        elapsed += end - start
        samples = round(elapsed * RATE) - written
        for frame in filtered(piece(round(start * RATE), samples), partial(_faded, samples=samples)):
            frame.pts, written = written, written + frame.samples
            yield frame


def has_sound(clip: Clip) -> bool:
    with opened(clip.path) as container:
        return bool(container.streams.audio)


def mono_sound(clip: Clip) -> Iterator[Array]:
    """All of the clip's sound as float32 at MONO_RATE, a moment at a time, in step with its picture."""
    mono = f"aformat=sample_fmts=flt:sample_rates={MONO_RATE}:channel_layouts=mono"
    for frame in filtered(summary_sound(clip, [(0, clip.duration)]), lambda each: [_buffer(each), mono]):
        yield frame.to_ndarray()[0]
