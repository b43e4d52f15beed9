"""Runs an outside program on one fold with one seed, and stores the scores that it writes."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vsbench.api.task import Dataset
from vsbench.api.video import Video
from vsbench.core.benchmark import Benchmark
from vsbench.io.errors import UserError, user_errors
from vsbench.io.files import digest, write_atomically
from vsbench.jobs.provenance import provenance
from vsbench.jobs.trainings import Training
from vsbench.planning.programs import PLACES
from vsbench.processes.child import Channel, Unpack
from vsbench.store.records import changed_since_planned
from vsbench.store.requests import Request
from vsbench.store.results import Result
from vsbench.summarization.datasets.catalog import CATALOG
from vsbench.summarization.datasets.identity import Evidence, VideoIndex
from vsbench.summarization.external.decoys import group_name, write_with_decoys
from vsbench.summarization.external.program_output import scores_in
from vsbench.summarization.inputs import open_videos
from vsbench.tracking.reads import content_of

LOG_LINES = 12


@dataclass(frozen=True)
class Handout:
    """The files that the program gets, and what it takes to read its answer."""

    data: Path
    splits: Path
    tests: dict[str, Video]
    index: VideoIndex


def _file_name(index: VideoIndex, key: str) -> str:
    """TVSum's titles are its queries, so a program gets its videos' ids."""
    return CATALOG[index.dataset].videos[index.standard[key]].name if index.standard else index.name(key)


def hand_out(training: Training, benchmark: Benchmark, dataset: Dataset) -> Handout:
    """The files' names hold the dataset's, as released code often looks for that in them."""
    protocol, number = benchmark.protocol, training.jobs[0].fold
    fold, title = dataset.folds[number], protocol.dataset or benchmark.path.stem
    names = {key: key for key in dataset.items}
    if benchmark.task.name == "summary":
        index = open_videos(benchmark.path, protocol.dataset).index
        names = {key: _file_name(index, key) for key in index.videos}
    folder = training.options.store.cache / digest([training.request.inputs, names, protocol.budget])
    if not (data := folder / f"{title}.h5").exists():
        write_with_decoys(data, dataset.items, names, protocol.budget)
    parts = {"train_keys": fold.train, "test_keys": fold.test, "val_keys": fold.validation}
    split = {part: list(map(group_name, keys)) for part, keys in parts.items() if keys}
    splits = folder / training.jobs[0].id / f"{title}_splits.json"
    write_atomically(splits, json.dumps([split]))
    known = {
        key: Evidence((names[key],), dataset.items[key].n_frames, dataset.items[key].steps)
        for key in fold.test
    }
    tests = {key: dataset.items[key] for key in fold.test}
    return Handout(data, splits, tests, VideoIndex(data.name, known, {key: key for key in known}))


def run_program(
    training: Training, origin: dict[str, Any], log: Path | None, unpack: Unpack, _: Channel
) -> None:
    request, store, (job,), handout = training.request, training.options.store, training.jobs, unpack()[1]
    assert request.program
    _check_code(request)
    shutil.rmtree(out := store.output_path(job), ignore_errors=True)
    out.mkdir(parents=True)
    values = dict(zip(PLACES, (handout.data, handout.splits, out, job.seed, job.fold), strict=True))
    words = [
        re.sub(rf"\{{({'|'.join(PLACES)})\}}", lambda m: str(values[m[1]]), each)
        for each in request.program.words
    ]
    print(shlex.join(words), flush=True)
    environment = {name: value for name, value in os.environ.items() if name != "VSBENCH_WORKER"}
    environment |= {"CUDA_VISIBLE_DEVICES": ""} if training.options.device == "cpu" else {}
    environment.setdefault("PYTHONUNBUFFERED", "1")  # so that its log is in order
    start, logged = time.perf_counter(), log.stat().st_size if log else 0
    try:
        with user_errors(f"Can't start {words[0]}", OSError):
            status = subprocess.run(
                words, cwd=request.program.folder, env=environment, check=False
            ).returncode
        seconds = time.perf_counter() - start
        if status:
            raise UserError(f"It ended with {f'signal {-status}' if status < 0 else f'status {status}'}.")
        predictions, finished = scores_in(out, handout.tests, handout.index)
    except UserError as error:
        raise UserError(f"{error}{_end_of(log, logged)}") from None
    _check_code(request)
    made = provenance(origin, ()) | {"read_as": "summaries" if finished else "scores"}
    store.write(job, Result(predictions, [{} for _ in predictions[0]], seconds=seconds, provenance=made))


def _check_code(request: Request) -> None:
    for path, content in request.files.items():
        if content_of(Path(path)) != content:
            raise UserError(f"{changed_since_planned(path)} If the program writes it, put it under {{out}}.")


def _end_of(log: Path | None, start: int) -> str:
    if not log:
        return ""
    sys.stdout.flush()
    with log.open(errors="replace") as file:
        file.seek(start)
        lines = deque((line.rstrip()[-300:] for line in file if line.strip()), LOG_LINES)
    return "\n    ".join([" Its log ends:", *lines]) if lines else ""
