"""One row of a leaderboard. Its figures are worked out from its scores when they are first asked for."""

import math
from collections import defaultdict
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean, median
from typing import Any, Literal

import numpy as np

from vsbench.api.method import Seen
from vsbench.leaderboard.measurements import Measurements
from vsbench.leaderboard.scorer import JobScores
from vsbench.leaderboard.stability import stability
from vsbench.leaderboard.statistics import LEVEL
from vsbench.store.requests import Job, Request


@dataclass(frozen=True)
class Paired:
    """One row's metric minus another's, on the folds that both have."""

    metric: str
    versus: str
    """The other row's name."""
    difference: float
    low: float
    high: float
    p_value: float
    by_item: dict[str, float]

    @property
    def significant(self) -> bool:
        """It is false too where there are too few items for a test."""
        return self.p_value < LEVEL


@dataclass(frozen=True)
class Standing:
    """Where a row stands among the others of its table."""

    rank: int | None = None
    apart: bool = False
    """Whether the labels that it saw keep it from ranking."""
    against_best: Mapping[str, Paired | None] = field(default_factory=dict)
    """For each metric in which it competes, its test against the best row. The best row itself has None."""

    def is_tied(self, metric: str) -> bool | None:
        """Whether it is the best, or can't be told from that. None if it doesn't compete."""
        if metric not in self.against_best:
            return None
        return not ((pair := self.against_best[metric]) and pair.significant)


@dataclass(frozen=True, eq=False)
class Row:
    method: str
    settings: str = ""
    kind: Literal["measured", "imported", "reference", "human", "quoted"] = "measured"
    labels: Seen = "none"
    variant: bool = False
    """Whether another row of the same method is the one that ranks."""
    seeds: int | None = None
    """As many as every fold has."""
    single_run: bool = False
    """Whether another seed might give other figures, and there is none to show by how much."""
    notes: Sequence[str] = ()
    request: Request | None = None
    chosen: Mapping[Job, JobScores] = field(default_factory=dict)
    """The job that counts for each fold and seed, in that order."""
    scores: Measurements = field(default_factory=Measurements)
    quoted: Mapping[str, Any] = field(default_factory=dict)
    """A quoted row's figures, by their columns."""
    standing: Standing = Standing()

    @property
    def name(self) -> str:
        return f"{self.method} {self.settings}".strip()

    @property
    def folds(self) -> int | None:
        """How many it covers, or would once it is finished."""
        return (
            len(self.scores.folds or {job.fold for job in (self.request.jobs if self.request else ())})
            or None
        )

    @property
    def reads_query(self) -> bool:
        """Such rows answer another question than the others do, so they rank among themselves."""
        return self.request is not None and "query" in self.request.raw_inputs

    @property
    def is_trained(self) -> bool:
        """Whether it has several checkpoints, and so a curve."""
        return any(len(each.curve) > 1 for each in self.chosen.values())

    @property
    def over_budget(self) -> set[str]:
        """The videos whose finished summaries are too long."""
        return {key for each in self.chosen.values() for key in each.over_budget}

    def mean(self, metric: str) -> float:
        """NaN if the row has no figure for it."""
        quoted = self.quoted.get(metric)
        return self.scores.mean(metric) if quoted is None else float(quoted)

    def has(self, metric: str) -> bool:
        return not math.isnan(self.mean(metric))

    def on(self, keys: Container[str]) -> "Row":
        """The same row on these test items alone."""
        return replace(self, scores=self.scores.on_items(keys), quoted={})

    @property
    def oracle(self) -> float:
        return fmean(map(fmean, self._by_fold(lambda _, each: each.oracle))) if self.chosen else math.nan

    def choices(self, of: Callable[[Job, JobScores], object]) -> str | None:
        """One value for each seed, with bars between the folds. None if the jobs have no such value."""
        folds = self._by_fold(of)
        return (
            " | ".join(" ".join(map(str, fold)) for fold in folds) if folds and None not in folds[0] else None
        )

    @property
    def hardware(self) -> str | None:
        return ", ".join(sorted({each.hardware for each in self.chosen.values()})) if self.chosen else None

    @cached_property
    def cost(self) -> dict[str, float]:
        """Of one training, and of one prediction."""
        runs = list(self.chosen.values())
        seconds = [each.seconds for each in runs if each.seconds is not None]
        names = runs[0].cost if runs else ()
        found = {name: median(each.cost[name] for each in runs if name in each.cost) for name in names}
        return found | ({"train_seconds": fmean(seconds)} if seconds else {})

    @cached_property
    def stability(self) -> dict[str, float]:
        runs = [stability(np.array(each.curve)) for each in self.chosen.values()]
        return {name: fmean(each[name] for each in runs if each) for name in (runs[0] if runs else ())}

    def _by_fold(self, of: Callable[[Job, JobScores], Any]) -> list[list[Any]]:
        folds = defaultdict(list)
        for job, each in self.chosen.items():
            folds[job.fold].append(of(job, each))
        return list(folds.values())
