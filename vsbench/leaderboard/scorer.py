"""Scores stored jobs against the labels. Scores are cached until the job, the data or the code changes."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from vsbench.api import Judge
from vsbench.api.method import VALIDATION_SCORE
from vsbench.core.benchmark import Benchmark
from vsbench.core.code_hash import code_version
from vsbench.core.registry import metrics_of, registered, registry
from vsbench.core.selection import ORACLE, Candidate, chosen_checkpoint, select
from vsbench.io.errors import DamagedFile, UserError
from vsbench.io.files import digest, file_version, natural_key, write_atomically
from vsbench.jobs.plan import Manifest
from vsbench.jobs.store import Job, Request, Store
from vsbench.leaderboard.measuring import measure


class Cached(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")


R = TypeVar("R", bound=Cached)
_UNSAVED: dict[Path, Any] = {}
"""What waits for its runs folder to be made. A command that is refused, or a dry run, makes none."""


class DatasetInfo(Cached):
    """What a leaderboard needs to know of a dataset. With this cached, the dataset is not parsed again."""

    manifest: Manifest
    labels: str
    notes: list[str]
    human: dict[str, dict[str, float]]
    names: dict[str, str]
    """Each test item's real name or title."""
    categories: dict[str, str]
    """Of the test items that have one."""


class JobScores(Cached):
    curve: list[float]
    """The first metric at each checkpoint, averaged over the test items."""
    chosen: int
    items: dict[str, dict[str, float]]
    """Every metric of each test item, at the chosen checkpoint."""
    oracle: float
    """The first metric at the checkpoint that the test labels would choose."""
    stats: dict[str, float]
    """For choosing delta: the mean prediction before and after training, and any validation score."""
    seconds: float | None
    cost: dict[str, float]
    hardware: str
    versions: dict[str, str | None]
    """Of the packages that the job ran with."""
    provenance: dict[str, Any]
    lengths: list[float]
    """For each prediction that is a finished summary, the share of its video that it keeps."""
    over_budget: list[str]
    maybe_summaries: bool
    """Whether these are 0/1 predictions that version 0.1.0 imported. It read even summaries as scores."""
    faults: dict[str, str]
    """For each metric that failed, what went wrong."""


@dataclass
class Scorer:
    store: Store
    benchmark: Benchmark

    @cached_property
    def judge(self) -> Judge:
        return self.benchmark.judge()

    @cached_property
    def info(self) -> DatasetInfo:
        def work() -> DatasetInfo:
            manifest = Manifest.of(self.benchmark.load(), self.benchmark.task)
            tested = sorted({key for test in manifest.tests for key in test}, key=natural_key)
            human = {key: row for key in tested if (row := self.judge.human(key))}
            names = {key: self.judge.name(key) for key in tested}
            labels, notes = self.judge.digest, list(self.judge.notes)
            categories = {key: name for key in tested if (name := self.judge.category(key))}
            return DatasetInfo(
                manifest=manifest, labels=labels, notes=notes, human=human, names=names, categories=categories
            )

        # The identity leaves out a path that all of a split's keys share, which can decide the numbering.
        folds = self.benchmark.protocol.model_dump(include={"folds"})
        key = [self.benchmark.protocol.identity, folds, self.benchmark.path.name]
        return self._cached(DatasetInfo, key, work)

    def score(self, request: Request, job: Job) -> JobScores:
        """Raises DamagedFile if the job's file is corrupt, and FileNotFoundError if it is missing."""
        stat = self.store.job_path(job).stat()
        protocol, keys = self.benchmark.protocol, request.tests[job.fold]
        rules = [protocol.budget, protocol.reduction, protocol.ranks, request.rule]
        key = [job.id, stat.st_size, stat.st_mtime_ns, keys, rules, self.info.labels]
        return self._cached(JobScores, key, lambda: self._score(request, job, keys))

    def can_score(self, request: Request) -> bool:
        """Whether every job is stored and undamaged. A job whose scores are cached is not opened."""
        try:
            return all(self.score(request, job) for job in request.jobs)
        except (FileNotFoundError, DamagedFile):
            return False

    def _score(self, request: Request, job: Job, keys: list[str]) -> JobScores:
        result, judge, metrics = self.store.read(job), self.judge, metrics_of(self.benchmark.task.name)
        chosen = chosen_checkpoint(request.rule, result.stats)
        curves, items, levels, lengths, over_budget = [], {}, [], [], []
        faults: dict[str, str] = {}
        maybe_summaries = request.imported and "read_as" not in result.provenance
        for key, each in zip(keys, result.predictions, strict=True):  # once, as they may be read from disk
            items[key] = measure(judge, metrics, key, each[chosen], faults)
            first = items[key][next(iter(self.benchmark.task.metrics))]
            curves.append(judge.curve(key, each) if len(each) > 1 else np.array([first]))
            if isinstance(each, np.ndarray):
                levels.append(each[[0, chosen]].mean(1))
            if (share := judge.length(key, each[chosen])) is not None:
                lengths.append(share)
            over_budget += [key] * judge.over_budget(key, each[chosen])
            maybe_summaries = maybe_summaries and each.dtype != bool and bool(np.isin(each, (0, 1)).all())
        curve = np.mean(curves, 0).tolist()
        epochs = [Candidate(epoch, stats, curve[epoch]) for epoch, stats in enumerate(result.stats)]
        means = (
            dict(zip(("untrained_mean", "trained_mean"), np.mean(levels, 0).tolist(), strict=True))
            if levels
            else {}
        )
        if VALIDATION_SCORE in result.stats[chosen]:
            means[VALIDATION_SCORE] = result.stats[chosen][VALIDATION_SCORE]
        return JobScores(
            curve=curve,
            chosen=chosen,
            items=items,
            oracle=select(ORACLE, epochs)[0].test_score,
            stats=means,
            seconds=result.seconds,
            cost=result.cost,
            hardware=" ".join(
                result.provenance[k] for k in ("device", "precision") if k in result.provenance
            ),
            versions=result.provenance.get("versions", {}),
            provenance=result.provenance,
            lengths=lengths,
            over_budget=over_budget,
            maybe_summaries=maybe_summaries,
            faults=faults,
        )

    @cached_property
    def _inputs(self) -> list[str]:
        """Hashes of the scoring code and of the data files, which are part of every cache key."""
        task = self.benchmark.task.name
        entries = [registry().entry("task", task), *registered("metric"), *registered("reader")]
        self.benchmark.stamps()  # raises a UserError that names any file that can't be read
        files = [path for path in self.benchmark.files if path.is_file()]
        if not any(path.is_relative_to(self.benchmark.path) for path in files):
            files.append(self.benchmark.path)  # a folder whose files the task doesn't list
        return [
            code_version(*(entry.module for entry in entries)),
            *metrics_of(task),
            *map(file_version, files),
        ]

    def _cached(self, kind: type[R], key: Any, work: Callable[[], R]) -> R:
        path = self.store.root / "cache" / f"{digest([self._inputs, key])}.json"
        with suppress(OSError, ValueError):
            return kind.model_validate_json(path.read_bytes())
        value: R = _UNSAVED.pop(path, None) or work()
        if not self.store.root.exists():
            _UNSAVED[path] = value
            return value
        with suppress(UserError):  # a folder that can't be written can still be read
            write_atomically(path, value.model_dump_json())
        return value
