"""Whole commands: start-up, `compare` over a large store, growth with size, and a wide job's memory."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.timing import tvsum_parser
from vsbench.data.demo import write_demo
from vsbench.jobs.store import Result, Store
from vsbench.running import Run
from vsbench.sources import open_source

WIDE_JOB = """
import sys
from pathlib import Path
from benchmarks.timing import tvsum_videos
from vsbench import Context
from vsbench_trsum import config, summarizer
videos = tvsum_videos(Path(sys.argv[1]), 40)
settings = config.TrSumConfig(width=1024, generator_epochs=1, epochs=1)
for checkpoint in summarizer.fit(videos, settings, Context(0, "cpu")):
    checkpoint.predict(videos[0])
"""


def measure(name: str, *words: object, repeats: int = 1) -> None:
    """The best time of a Python command, and the peak memory of its main process."""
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


def noise_store(folder: Path, data: Path | None) -> None:
    """250 jobs of 100 checkpoints each, holding random scores."""
    source, rng = open_source("tvsum-5fold", data), np.random.default_rng(0)
    videos, store = source.task.load(source.protocol, source.path).items, Store(folder)
    for request in Run(["drdsn"], "tvsum-5fold", data, {"hidden": range(1, 11)}).plan():
        store.record(request)
        for job in request.jobs:
            scores = [rng.random((100, videos[key].steps), np.float32) for key in request.tests[job.fold]]
            store.write(job, Result(scores, [{}] * 100))


def side_by_side(folder: Path, data: Path) -> None:
    run = ["-m", "vsbench", "run", "trsum", "--protocol=tvsum-5fold", f"--data={data}", "--seeds=1"]
    run += ["--folds=0,1", "--set=width=128", "--set=generator_epochs=10", "--set=epochs=4"]
    for jobs in (1, 2):
        measure(f"two short jobs, {jobs} at a time", *run, f"--jobs={jobs}", f"--runs={folder}/{jobs}")


def growth(folder: Path) -> None:
    (folder / "own.toml").write_text("folds = 2\nseeds = 1\n")
    for videos, shots in ((20, 80), (200, 80), (20, 800)):
        data = folder / f"{videos}-{shots}.h5"
        write_demo(data, videos, shots, 512)
        where = ["--protocol", folder / "own.toml", "--data", data, "--runs", folder / data.stem]
        size = f"{videos} videos of about {shots * 25 // 4} steps"
        measure(f"run trsum-plus, {size}", "-m", "vsbench", "run", "trsum-plus", *where)
        measure(f"data check, {size}", "-m", "vsbench", "data", "check", data)


if __name__ == "__main__":
    parser = tvsum_parser(__doc__)
    parser.add_argument("parts", nargs="*", default=["start", "compare", "jobs", "growth", "memory"])
    args = parser.parse_args()
    data = open_source("tvsum-5fold", args.data).path
    with tempfile.TemporaryDirectory() as name:
        if "start" in args.parts:
            for command in ("--help", "methods", "protocols"):
                measure(command, "-m", "vsbench", command, repeats=5)
        if "compare" in args.parts:
            noise_store(Path(name), data)
            compare = ["-m", "vsbench", "compare", "--runs", name]
            measure("compare 250 jobs, first", *compare)
            measure("compare 250 jobs, unchanged", *compare, repeats=3)
            measure("compare 250 jobs, unchanged, to CSV", *compare, "--out", f"{name}/board.csv", repeats=3)
        if "jobs" in args.parts:
            side_by_side(Path(name), data)
        if "growth" in args.parts:
            growth(Path(name))
        if "memory" in args.parts:
            measure(
                "TR-SUM at width 1024, one epoch of each stage",
                "-c",
                WIDE_JOB,
                data,
            )
