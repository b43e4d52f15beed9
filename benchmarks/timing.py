"""What the benchmarks share."""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from vsbench import Video
from vsbench.summarization.datasets.features import read_videos
from vsbench.summarization.datasets.locate import dataset_file

# A child's peak memory starts from its parent's, so a small process stands between the two.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], capture_output=True, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def seconds(*works: Callable[[], object], repeats: int = 3, warm: bool = True) -> list[float]:
    """The best time of each piece of work. They take turns, so that all meet the same machine."""
    best = [float("inf")] * len(works)
    for turn in range(repeats + warm):
        for index, work in enumerate(works):
            start = time.perf_counter()
            work()
            if turn >= warm:
                best[index] = min(best[index], time.perf_counter() - start)
    return best


def measure(name: str, *words: object, repeats: int = 1) -> None:
    """The best time of a Python command, and the peak memory of its largest process."""
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, words)]
    best, peak = min(tuple(map(float, subprocess.check_output(command).split())) for _ in range(repeats))
    print(f"{name:<56} {best:7.2f} s {peak / 2**10:7.0f} MB", flush=True)


def report(name: str, plain: float, ours: float, extra: str = "") -> None:
    print(
        f"{name:<44} baseline {plain:8.3f} s   vsbench {ours:8.4f} s   {plain / ours:5.1f}x  {extra}",
        flush=True,
    )


def tvsum_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, help="TVSum's file or folder (default: the download cache)")
    return parser


def tvsum_videos(data: Path | None, count: int) -> list[Video]:
    return list(read_videos(dataset_file("tvsum", data)).videos.values())[:count]
