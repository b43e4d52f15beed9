"""Opens video files, and reads their packets without decoding them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av

from vsbench.io.errors import user_errors


@contextmanager
def opened(path: Path) -> Iterator[av.container.InputContainer]:
    """Open a local file. Other protocols are blocked, so a playlist can't make FFmpeg fetch anything."""
    with (
        user_errors(f"{path} can't be read as a video, and may be truncated", av.FFmpegError, OSError),
        av.open(path.absolute(), options={"protocol_whitelist": "file"}) as container,
    ):
        yield container


def packets(container: av.container.InputContainer, *streams: av.stream.Stream) -> Iterator[Any]:
    """The streams' packets, with each picture stream's from its first keyframe on.

    Where a clock starts again, as in joined recordings, the stamps carry on.
    """
    waiting = {each.index for each in container.streams.video}
    shifts: dict[int, int] = {}
    latest: dict[int, int] = {}
    for packet in container.demux(*streams):
        if packet.dts is not None and packet.time_base:
            index, dts = packet.stream_index, packet.dts + shifts.get(packet.stream_index, 0)
            if (latest.get(index, dts) - dts) * packet.time_base > 1:
                shifts[index] = latest[index] + (packet.duration or 1) - packet.dts
            if shift := shifts.get(index):
                packet.dts += shift
                packet.pts = None if packet.pts is None else packet.pts + shift
            latest[index] = packet.dts
        if packet.is_keyframe:
            waiting.discard(packet.stream_index)
        if packet.size and packet.stream_index not in waiting:
            yield packet
