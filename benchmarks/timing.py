"""What the benchmarks share."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from vsbench import Video
from vsbench.data.locate import dataset_file
from vsbench.data.videos import read_videos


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
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        with subprocess.Popen(
            [sys.executable, *map(str, words)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as child:
            _, status, usage = os.wait4(child.pid, 0)
        times.append(time.perf_counter() - start)
        assert status == 0, words
    print(f"{name:<56} {min(times):7.2f} s {usage.ru_maxrss / 2**10:7.0f} MB", flush=True)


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
