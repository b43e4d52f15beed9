"""The time and memory of `summarize` on a long talk, which is a short one played over and over."""

import argparse
import math
import tempfile
from pathlib import Path

import av

from benchmarks.timing import measure
from vsbench.media.decode import Clip
from vsbench.speech.transcripts import read_cues, to_srt


def looped(clip: Clip, copies: int, out: Path) -> None:
    """The packets are copied as they are."""
    with av.open(out, "w") as target:
        streams = []
        for copy in range(copies):
            with av.open(clip.path) as source:
                streams = streams or [target.add_stream_from_template(each) for each in source.streams]
                for packet in source.demux():
                    if packet.dts is not None and (packet.dts >= 0 or packet.stream.type == "video"):
                        shift = round(copy * (clip.duration + 0.1) / packet.time_base)
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = streams[packet.stream_index]
                        target.mux(packet)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("talk", type=Path)
    parser.add_argument("transcript", type=Path)
    parser.add_argument("--minutes", type=float, nargs="+", default=[10])
    parser.add_argument("--speech-models", nargs="*", default=[], help="also time these Whisper models")
    args = parser.parse_args()
    clip, cues = Clip.open(args.talk), read_cues(args.transcript)
    with tempfile.TemporaryDirectory() as name:
        video, transcript = Path(name, "talk.mp4"), Path(name, "talk.srt")
        for minutes in args.minutes:
            looped(clip, copies := math.ceil(60 * minutes / clip.duration), video)
            starts = [copy * (clip.duration + 0.1) for copy in range(copies)]
            transcript.write_text(to_srt((at + a, at + b, text) for at in starts for a, b, text in cues))
            command = ["-m", "vsbench", "summarize", video, "--out", Path(name, "summary.mp4")]
            length = f"{copies * clip.duration:.0f} s"
            measure(f"{length}, with its transcript", *command, "--transcript", transcript)
            for model in args.speech_models:
                measure(f"{length}, with {model}", *command, "--speech-model", model)
