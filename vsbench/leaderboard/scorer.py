"""Scores stored jobs against the labels. Scores are cached until the job, the data or the code changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from vsbench.api.method import VALIDATION_SCORE
from vsbench.api.task import Judge
from vsbench.core.benchmark import Benchmark
from vsbench.core.cache import Cache, Cached
from vsbench.core.registry import metrics_of, registered
from vsbench.core.selection import ORACLE, Candidate, chosen_checkpoint, select
from vsbench.io.errors import DamagedFile
from vsbench.io.files import natural_key
from vsbench.leaderboard.measuring import measure
from vsbench.planning.manifest import Manifest, Manifests
from vsbench.store.folder import Store
from vsbench.store.requests import Job, Request


class DatasetInfo(Cached):
    """What a leaderboard needs to know of a dataset. With this cached, the dataset is not parsed again."""

    labels: str
    notes: list[str]
    human: dict[str, dict[str, float]]
    names: dict[str, str]
    """Each test item's real name or title."""
    categories: dict[str, str]
    """Of the test items that have one."""
    units: dict[str, str]
    """Of the test items that share their unit with others."""
    departures: list[str]


class ItemScores(Cached):
    items: dict[str, dict[str, float]]
    """Some metrics of each test item, at the chosen checkpoint."""
    faults: dict[str, str]
    """For each metric that failed, what went wrong."""


class JobScores(ItemScores):
    """It has the task's main metrics. The others are computed only when they are shown or exported."""

    curve: list[float]
    """The first metric at each checkpoint, averaged over the test items."""
    chosen: int
    oracle: float
    """The first metric at the checkpoint that the test labels would choose."""
    stats: dict[str, float]
    """For choosing among jobs: the mean prediction before and after training, and any validation score."""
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


@dataclass
class Scorer:
    store: Store
    benchmark: Benchmark

    @cached_property
    def manifests(self) -> Manifests:
        return Manifests(self.store, self.benchmark)

    @property
    def manifest(self) -> Manifest:
        return self.manifests.plain

    @cached_property
    def judge(self) -> Judge:
        return self.benchmark.judge()

    @cached_property
    def info(self) -> DatasetInfo:
        def work() -> DatasetInfo:
            tested = sorted({key for test in self.manifest.tests for key in test}, key=natural_key)
            judge = self.judge
            return DatasetInfo(
                labels=judge.digest,
                notes=list(judge.notes),
                human={key: row for key in tested if (row := judge.human(key))},
                names={key: judge.name(key) for key in tested},
                categories={key: name for key in tested if (name := judge.category(key))},
                units={key: unit for key in tested if (unit := judge.unit(key)) != key},
                departures=list(judge.departures),
            )

        return self._cache.get(DatasetInfo, None, work)

    def score(self, request: Request, job: Job) -> JobScores:
        """Raises DamagedFile if the job's file is corrupt, and FileNotFoundError if it is missing."""
        return self._cache.get(JobScores, self._key(request, job), lambda: self._score(request, job))

    def more(self, request: Request, job: Job, names: Sequence[str]) -> ItemScores:
        """These further metrics."""

        def work() -> ItemScores:
            known, result, faults = metrics_of(self.benchmark.task), self.store.read(job), dict[str, str]()
            metrics, chosen = {name: known[name] for name in names}, self.score(request, job).chosen
            stored = zip(request.tests[job.fold], result.predictions, strict=True)
            items = {key: measure(self.judge, metrics, key, each[chosen], faults) for key, each in stored}
            return ItemScores(items=items, faults=faults)

        return self._cache.get(ItemScores, [self._key(request, job), names], work)

    def _key(self, request: Request, job: Job) -> list[object]:
        stat, protocol = self.store.job_path(job).stat(), self.benchmark.protocol
        rules = [protocol.budget, protocol.reduction, protocol.ranks, request.applied_rule]
        return [job.id, stat.st_size, stat.st_mtime_ns, request.tests[job.fold], rules, self.info.labels]

    def can_score(self, request: Request) -> bool:
        """Whether every job is stored and undamaged. A job whose scores are cached is not opened."""
        try:
            return all(self.score(request, job) for job in request.jobs)
        except (FileNotFoundError, DamagedFile):
            return False

    def _score(self, request: Request, job: Job) -> JobScores:
        result, judge, task = self.store.read(job), self.judge, self.benchmark.task
        metrics, keys = {each.name: each for each in task.metrics}, request.tests[job.fold]
        chosen = chosen_checkpoint(request.applied_rule, result.stats)
        curves, items, levels, lengths, over_budget = [], {}, [], [], []
        faults: dict[str, str] = {}
        maybe_summaries = request.imported and "read_as" not in result.provenance
        for key, each in zip(keys, result.predictions, strict=True):  # once, as they may be read from disk
            items[key] = measure(judge, metrics, key, each[chosen], faults)
            first = items[key][task.metrics[0].name]
            curves.append(task.curve(judge, key, each) if len(each) > 1 else np.array([first]))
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
        if request.validated and VALIDATION_SCORE in result.stats[chosen]:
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
    def _cache(self) -> Cache:
        plugins = self.manifests.plugins | {entry.module for entry in registered("metric")}
        key = [self.manifests.key, *metrics_of(self.benchmark.task)]
        return Cache(self.store.cache, key, plugins, self.benchmark.files)
