"""`vsbench summarize` from start to end, in float32, on a clip that is repeated to make a long video."""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.long_video import long_video
from vsbench.media.decode import Clip


def run(name: str, command: list[str], video: Path, *options: str) -> None:
    out, start = video.with_name("summary.mp4"), time.perf_counter()
    words = [*command, "summarize", str(video), "--out", str(out), "--device", "cpu", *options]
    process = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {shlex.join(words)}")
    cost = f"{time.perf_counter() - start:6.1f} s, CPU {usage.ru_utime + usage.ru_stime:6.1f} s"
    print(
        f"{name:<12} {cost}, {usage.ru_maxrss / 2**10:5.0f} MB, summary {Clip.open(out).duration:.1f} s",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path, help="a short video")
    parser.add_argument("--minutes", type=float, nargs="+", default=[5])
    parser.add_argument("--height", type=int, default=720)
    parser.add_argument("--precision", default="float32")
    parser.add_argument("--selections", nargs="+", default=["watchable", "benchmark"])
    parser.add_argument("--against", help="another version's vsbench command, to time beside this one")
    args = parser.parse_args()
    for minutes in args.minutes:
        with tempfile.TemporaryDirectory() as folder:
            long_video(Clip.open(args.clip), minutes, path := Path(folder, "long.mp4"), args.height)
            print(f"{Clip.open(path).duration:.0f} s of {args.height}p", flush=True)
            precision = f"--precision={args.precision}"
            if args.against:
                run("other", shlex.split(args.against), path, precision)
            # The watchable rule drops the repeats, so the benchmark rule may have more to encode.
            for selection in args.selections:
                run(selection, [sys.executable, "-m", "vsbench"], path, precision, f"--selection={selection}")
