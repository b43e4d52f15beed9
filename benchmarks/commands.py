"""Whole commands: start-up, `compare` over a large store, jobs side by side, and a wide job's memory."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.timing import measure, tvsum_parser
from vsbench.core.benchmark import open_benchmark
from vsbench.core.registry import get_method
from vsbench.planning.grids import grid_points
from vsbench.planning.manifest import Manifests
from vsbench.planning.plan import Planner
from vsbench.planning.versions import CodeVersions
from vsbench.store.folder import Store
from vsbench.store.results import Result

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


def noise_store(folder: Path, data: Path | None, rows: int = 10, checkpoints: int = 100) -> None:
    """25 jobs for each row, holding random scores."""
    benchmark, rng = open_benchmark("tvsum-5fold", data), np.random.default_rng(0)
    dataset, store = benchmark.load(), Store(folder)
    videos, points = (
        dataset.items,
        grid_points([get_method("drdsn")], benchmark.protocol, {"hidden": range(1, rows + 1)}),
    )
    planner = Planner(Manifests(store, benchmark), benchmark.protocol)
    for request in planner.plan(points, CodeVersions(store)):
        store.add(request)
        for job in request.jobs:
            scores = [
                rng.random((checkpoints, videos[key].steps), np.float32) for key in request.tests[job.fold]
            ]
            store.write(job, Result(scores, [{}] * checkpoints))


def side_by_side(folder: Path, data: Path) -> None:
    run = ["-m", "vsbench", "run", "trsum", "--protocol=tvsum-5fold", f"--data={data}", "--seeds=1"]
    for jobs in (1, 2):
        measure(
            f"two jobs, {jobs} at a time", *run, "--folds=0,1", f"--jobs={jobs}", f"--runs={folder}/{jobs}"
        )


if __name__ == "__main__":
    parser = tvsum_parser(__doc__)
    parser.add_argument("parts", nargs="*", default=["start", "compare", "jobs", "memory"])
    args = parser.parse_args()
    data = open_benchmark("tvsum-5fold", args.data).path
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
        if "memory" in args.parts:
            measure("TR-SUM at width 1024, one epoch of each stage", "-c", WIDE_JOB, data)
