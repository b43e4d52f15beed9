"""Makes the long video that the video commands are timed on."""

from fractions import Fraction
from pathlib import Path

import av

from vsbench.media.decode import Clip


def long_video(clip: Clip, minutes: float, out: Path, height: int = 720) -> None:
    """The clip as 16:9 H.264 at 30 frames a second, with x264's usual B-frames, over and over."""
    width = height * 8 // 9 * 2
    with av.open(str(out), "w") as file:
        stream = file.add_stream("libx264", 30, {"preset": "veryfast"}, width=width, height=height)
        packets = []
        for number, frame in enumerate(clip.frames(range(clip.n_frames))):
            scaled = frame.reformat(width, height)
            scaled.pts, scaled.time_base, scaled.pict_type = number, Fraction(1, 30), 0
            packets += stream.encode(scaled)
        packets = [
            (bytes(each), each.pts, each.dts, each.is_keyframe) for each in packets + stream.encode(None)
        ]
        for offset in range(0, int(minutes * 1800), clip.n_frames):
            for content, pts, dts, key in packets:
                packet = av.Packet(content)
                packet.pts, packet.dts, packet.is_keyframe = pts + offset, dts + offset, key
                packet.stream, packet.time_base, packet.duration = stream, Fraction(1, 30), 1
                file.mux(packet)
