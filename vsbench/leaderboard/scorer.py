"""Scores stored jobs against the labels. Scores are cached until the job, the data or the code changes."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from vsbench.api import Judge
from vsbench.api.method import VALIDATION_SCORE
from vsbench.core.benchmark import Benchmark
from vsbench.core.registry import registry
from vsbench.core.selection import ORACLE, Candidate, chosen_checkpoint, select
from vsbench.io.errors import DamagedFile, UserError
from vsbench.io.files import digest, file_digest, files_in, write_atomically
from vsbench.jobs.code_hash import CORE, code_of
from vsbench.jobs.plan import Manifest
from vsbench.jobs.store import Job, Request, Store


class Cached(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")


R = TypeVar("R", bound=Cached)


class DatasetInfo(Cached):
    """What a leaderboard needs to know of a dataset. With this cached, the dataset is not parsed again."""

    manifest: Manifest
    labels: str
    notes: list[str]
    human: dict[str, dict[str, float]]
    names: dict[str, str]
    """Each test item's real name or title."""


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


@cache
def _core_digest() -> str:
    return digest([file_digest(path) for path in files_in(CORE)])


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
            tested = {key for test in manifest.tests for key in test}
            human = {key: row for key in tested if (row := self.judge.human(key))}
            names = {key: self.judge.name(key) for key in tested}
            labels, notes = self.judge.digest, list(self.judge.notes)
            return DatasetInfo(manifest=manifest, labels=labels, notes=notes, human=human, names=names)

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
        result = self.store.read(job)
        pairs = list(zip(keys, result.predictions, strict=True))
        curve = np.mean([self.judge.curve(key, each) for key, each in pairs], 0).tolist()
        epochs = [Candidate(epoch, stats, curve[epoch]) for epoch, stats in enumerate(result.stats)]
        chosen = chosen_checkpoint(request.rule, result.stats)
        means = {}
        if isinstance(result.predictions[0], np.ndarray):
            before, after = np.mean([each[[0, chosen]].mean(1) for each in result.predictions], 0).tolist()
            means = {"untrained_mean": before, "trained_mean": after}
        if VALIDATION_SCORE in result.stats[chosen]:
            means[VALIDATION_SCORE] = result.stats[chosen][VALIDATION_SCORE]
        return JobScores(
            curve=curve,
            chosen=chosen,
            items={key: self.judge.score(key, each[chosen]) for key, each in pairs},
            oracle=select(ORACLE, epochs)[0].test_score,
            stats=means,
            seconds=result.seconds,
            cost=result.cost,
            hardware=" ".join(
                result.provenance[k] for k in ("device", "precision") if k in result.provenance
            ),
            versions=result.provenance.get("versions", {}),
            provenance=result.provenance,
            lengths=[
                share for key, each in pairs if (share := self.judge.length(key, each[chosen])) is not None
            ],
            over_budget=[key for key, each in pairs if self.judge.over_budget(key, each[chosen])],
            maybe_summaries=request.imported
            and "read_as" not in result.provenance
            and all(each.dtype != bool and np.isin(each, (0, 1)).all() for each in result.predictions),
        )

    @cached_property
    def _inputs(self) -> list[str]:
        """Hashes of the scoring code and of the data files, which are part of every cache key."""
        code = [_core_digest()]
        if not (module := registry().entry("task", self.benchmark.task.name).module).startswith("vsbench."):
            code.append(code_of(module).digest)
        self.benchmark.stamps()  # raises a UserError that names any file that can't be read
        return code + [file_digest(path) for path in self.benchmark.files if path.is_file()]

    def _cached(self, kind: type[R], key: Any, work: Callable[[], R]) -> R:
        path = self.store.root / "cache" / f"{digest([self._inputs, key])}.json"
        with suppress(OSError, ValueError):
            return kind.model_validate_json(path.read_bytes())
        value = work()
        with suppress(UserError):  # a folder that can't be written can still be read
            write_atomically(path, value.model_dump_json())
        return value
