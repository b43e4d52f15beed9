"""Time and peak memory on synthetic files in Mr.HiSum's layout, beside one plain h5py pass over each file."""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks.synthetic_mrhisum import write_mrhisum
from benchmarks.timing import measure

PLAIN_PASS = """
import sys, h5py
with h5py.File(sys.argv[1]) as file:
    for group in file.values():
        for array in group.values():
            array[()]
"""
WIDTHS = {3_000: 1024, 30_000: 256}
"""The real width is 1024, which at 30,000 videos takes 25 GB. These take 2.5 GB and 6.3 GB."""


def benchmark(data: Path, scratch: Path, methods: list[str]) -> None:
    os.environ["VSBENCH_DATA"] = str(scratch)  # so that no hash is remembered from an earlier run
    where = ["--protocol", "mrhisum", "--data", data, "--runs", scratch / "runs"]
    run = ["-m", "vsbench", "run"]
    measure("  one plain h5py pass", "-c", PLAIN_PASS, data, repeats=2)
    measure("  run short-shots, first", *run, "short-shots", *where)
    measure("  run short-shots, repeated", *run, "short-shots", *where, repeats=2)
    measure("  compare, first: it runs the other references", "-m", "vsbench", "compare", *where)
    measure("  compare, repeated", "-m", "vsbench", "compare", *where)
    for method in methods:
        name, *settings = method.split()
        measure(f"  run {method}", *run, name, *where, "--seeds=1", *(f"--set={each}" for each in settings))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--videos", type=int, nargs="+", default=list(WIDTHS))
    parser.add_argument("--dim", type=int, help="default: 256 for 30,000 videos, and otherwise 1024")
    parser.add_argument("--folder", type=Path, help="keep the files here, and use them again")
    parser.add_argument(
        "--train", nargs="*", default=[], help='also run these, such as trsum-plus "trsum epochs=1"'
    )
    asked = parser.parse_args()
    for videos in asked.videos:
        dim = asked.dim or WIDTHS.get(videos, 1024)
        with tempfile.TemporaryDirectory() as scratch:
            folder = (asked.folder or Path(scratch)) / f"{videos}x{dim}"
            if not (folder / "mr_hisum_split.json").exists():
                write_mrhisum(folder, videos, dim)
            data = folder / "mr_hisum.h5"
            print(f"{videos:,} synthetic videos, {dim}-d, {data.stat().st_size / 1e9:.1f} GB", flush=True)
            benchmark(data, Path(scratch), asked.train)
