"""`score` and a first `compare`, as whole commands: on synthetic datasets, and on QVHighlights."""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np

from benchmarks.timing import seconds
from vsbench.summarization.datasets.demo import write_demo
from vsbench.summarization.datasets.features import read_videos

FOLDERS = count()


def first_time(scratch: Path, program: Path, *words: object) -> None:
    """Each call has a runs folder of its own, so nothing is cached."""
    command = [program, *words, "--runs", scratch / str(next(FOLDERS))]
    subprocess.run(list(map(str, command)), check=True, capture_output=True)


def show(name: str, scratch: Path, programs: list[Path], *words: object, repeats: int = 3) -> None:
    works = (partial(first_time, scratch, each, *words) for each in programs)
    print(
        f"{name:<48}",
        *(f"{each:7.2f} s" for each in seconds(*works, repeats=repeats, warm=False)),
        flush=True,
    )


def synthetic(folder: Path, videos: int, steps: int) -> tuple[Path, Path]:
    """A protocol with five folds and five seeds, and random scores for its videos."""
    folder.mkdir()
    write_demo(folder / "own.h5", videos, round(steps / 12.5), 512)
    (folder / "own.toml").write_text('data = "own.h5"\n')
    rng, found = np.random.default_rng(0), read_videos(folder / "own.h5").videos
    np.savez(folder / "theirs.npz", **{key: rng.random(video.steps) for key, video in found.items()})
    return folder / "own.toml", folder / "theirs.npz"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, nargs="*", default=[], help="other installs' `vsbench`")
    parser.add_argument("--qvhighlights", type=Path, nargs=2, metavar=("FOLDER", "PREDICTIONS"))
    args = parser.parse_args()
    programs = [Path(sys.executable).with_name("vsbench"), *args.against]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if args.qvhighlights:
            where = ["--protocol=qvhighlights", "--data", args.qvhighlights[0]]
            show("score", scratch, programs, "score", args.qvhighlights[1], "--name=theirs", *where)
            show("compare, with its references", scratch, programs, "compare", *where)
        else:
            protocol, scores = synthetic(scratch / "long", 20, 5000)
            words = ["score", scores, "--name=theirs", "--protocol", protocol]
            show("score, 20 videos of 5,000 steps", scratch, programs, *words)
            words = ["compare", "--protocol", synthetic(scratch / "many", 500, 500)[0]]
            show("compare, 500 videos of 500 steps", scratch, programs, *words, repeats=1)
