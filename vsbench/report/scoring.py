"""Scores stored jobs against labels, and remembers the figures for as long as nothing changes."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from vsbench.errors import UserError
from vsbench.files import digest, file_digest, files_in, write_whole
from vsbench.jobs.code import CORE, code_of
from vsbench.jobs.plan import Manifest
from vsbench.jobs.store import Job, Request, Store
from vsbench.registry import registry
from vsbench.sources import Source
from vsbench.task import Judge
from vsbench.tensors import Damaged


class Remembered(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")


R = TypeVar("R", bound=Remembered)


class Facts(Remembered):
    """What a report needs of a dataset when all of its jobs are scored already."""

    manifest: Manifest
    labels: str
    notes: list[str]
    human: dict[str, dict[str, float]]
    names: dict[str, str]
    """Each test item's real name or title."""


class Scored(Remembered):
    curve: list[float]
    """The first metric at each checkpoint, averaged over the test items."""
    chosen: int
    items: dict[str, dict[str, float]]
    """Every metric of each test item, at the chosen checkpoint."""
    mean_scores: tuple[float, float] | None
    """The mean prediction at the first and the chosen checkpoint. It uses no label."""
    seconds: float | None
    cost: dict[str, float]
    hardware: str
    versions: dict[str, str | None]
    """Of the packages that the job ran with."""
    lengths: list[float]
    """For each prediction that is a finished summary, the share of its video that it keeps."""
    over_budget: list[str]


@cache
def _core_digest() -> str:
    return digest([file_digest(path) for path in files_in(CORE)])


@dataclass
class Scorer:
    store: Store
    source: Source

    @cached_property
    def judge(self) -> Judge:
        return self.source.task.judge(self.source.protocol, self.source.path)

    @cached_property
    def facts(self) -> Facts:
        def work() -> Facts:
            protocol = self.source.protocol
            manifest = Manifest.of(self.source.task.load(protocol, self.source.path), protocol)
            tested = {key for test in manifest.tests for key in test}
            human = {key: row for key in tested if (row := self.judge.human(key))}
            return Facts(
                manifest=manifest,
                labels=self.judge.digest,
                notes=list(self.judge.notes),
                human=human,
                names={key: self.judge.name(key) for key in tested},
            )

        # The identity leaves out a path that all of a split's keys share, which can decide the numbering.
        folds = self.source.protocol.model_dump(include={"folds"})
        return self._remember(Facts, [self.source.protocol.identity, folds, self.source.path.name], work)

    def score(self, request: Request, job: Job) -> Scored:
        """Raises Damaged if the job's file is, and FileNotFoundError if there is none."""
        stat = self.store.job_path(job).stat()
        protocol, keys = self.source.protocol, request.tests[job.fold]
        rules = [protocol.budget, protocol.reduction, protocol.ranks, request.rule]
        key = [job.id, stat.st_size, stat.st_mtime_ns, keys, rules, self.facts.labels]
        return self._remember(Scored, key, lambda: self._score(request, job, keys))

    def can_score(self, request: Request) -> bool:
        """Whether every job is there and whole. Where the figures are remembered, it opens no job's file."""
        try:
            return all(self.score(request, job) for job in request.jobs)
        except (FileNotFoundError, Damaged):
            return False

    def _score(self, request: Request, job: Job, keys: list[str]) -> Scored:
        result = self.store.read(job)
        chosen = request.rule.choose(result.stats)
        pairs = list(zip(keys, result.predictions, strict=True))
        means = None
        if isinstance(result.predictions[0], np.ndarray):
            means = tuple(np.mean([each[[0, chosen]].mean(1) for each in result.predictions], 0).tolist())
        return Scored(
            curve=np.mean([self.judge.curve(key, each) for key, each in pairs], 0).tolist(),
            chosen=chosen,
            items={key: self.judge.score(key, each[chosen]) for key, each in pairs},
            mean_scores=means,
            seconds=result.seconds,
            cost=result.cost,
            hardware=" ".join(
                result.provenance[k] for k in ("device", "precision") if k in result.provenance
            ),
            versions=result.provenance.get("versions", {}),
            lengths=[
                share for key, each in pairs if (share := self.judge.length(key, each[chosen])) is not None
            ],
            over_budget=[key for key, each in pairs if self.judge.over_budget(key, each[chosen])],
        )

    @cached_property
    def _inputs(self) -> list[str]:
        """The code that scores, and the bytes of the data."""
        code = [_core_digest()]
        if not (module := registry().entry("task", self.source.task.name).module).startswith("vsbench."):
            code.append(code_of(module).digest)
        self.source.stamps()  # names a file that can't be read
        return code + [file_digest(path) for path in self.source.files if path.is_file()]

    def _remember(self, kind: type[R], key: Any, work: Callable[[], R]) -> R:
        path = self.store.root / "cache" / f"{digest([self._inputs, key])}.json"
        with suppress(OSError, ValueError):
            return kind.model_validate_json(path.read_bytes())
        value = work()
        with suppress(UserError):  # a folder that can't be written can still be read
            write_whole(path, value.model_dump_json())
        return value
