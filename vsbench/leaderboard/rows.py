"""Builds one row of a leaderboard from its jobs: it selects among them, and averages their scores."""

import json
import math
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean, median
from typing import Any, get_args

import numpy as np

from vsbench.api import Task
from vsbench.api.method import Seen
from vsbench.api.protocol import Sweep
from vsbench.core.registry import headings_of
from vsbench.core.selection import FALLBACK_DELTA, PROTOCOL_RULES, Candidate, SelectionRule, moved, select
from vsbench.io.errors import DamagedFile
from vsbench.leaderboard.entries import Entry
from vsbench.leaderboard.measurements import FoldScores, Measurements
from vsbench.leaderboard.scorer import JobScores, Scorer
from vsbench.leaderboard.stability import stability
from vsbench.leaderboard.statistics import interval
from vsbench.store.requests import Job, Request
from vsbench.tracking.owners import installed_version


@dataclass(eq=False)
class Row:
    method: str
    settings: str = ""
    kind: str = "measured"
    """measured, imported, reference, human or quoted."""
    labels: Seen = "none"
    apart: bool = False
    """Whether the labels that it saw keep it from ranking."""
    variant: bool = False
    """Whether another row of the same method is the one that ranks."""
    over_budget: bool = False
    notes: list[str] = field(default_factory=list)
    figures: dict[str, Any] = field(default_factory=dict)
    single_run: bool = False
    """Whether another seed might give other figures, and there is none to show by how much."""
    scores: Measurements = field(default_factory=Measurements)
    request: Request | None = None
    chosen: dict[Job, JobScores] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.method} {self.settings}".strip()

    @property
    def uses_test_labels(self) -> bool:
        return self.labels == "test"

    @property
    def is_trained(self) -> bool:
        """Whether it has several checkpoints, and so a curve."""
        return any(len(each.curve) > 1 for each in self.chosen.values())

    def has(self, name: str) -> bool:
        """Whether the row has a number in this column."""
        value = self.figures.get(name)
        return value is not None and not math.isnan(value)

    def on(self, keys: Container[str]) -> "Row":
        """The same row on these test items alone, with no figures yet."""
        return replace(self, scores=self.scores.on_items(keys), figures={})

    def summarise(self, task: Task) -> None:
        for metric in headings_of(task):
            self.figures[metric] = self.scores.mean(metric)
            if self.has(metric):
                _, low, high, _ = interval(*self.scores.units(metric)[1:])
                spread = {"low": low, "high": high, "sd": self.scores.sd(metric)}
                self.figures |= {task.column(metric, name): value for name, value in spread.items()}
        self.figures["folds"] = len(self.scores.folds)


def _mean(values: Iterable[float]) -> float:
    """The mean of the values that are not NaN."""
    known = [value for value in values if not math.isnan(value)]
    return fmean(known) if known else math.nan


def _rule_of(request: Request) -> SelectionRule:
    """A method that lacks the swept setting has nothing to choose, under any protocol."""
    return PROTOCOL_RULES["fixed" if request.jobs[0].swept is None else request.protocol.sweep.rule]


def blank_row(entry: Entry) -> Row:
    """A row with its name and notes, and no scores."""
    request, protocol = entry.request, entry.request.protocol
    row = Row(request.method, entry.settings, request=request, variant=entry.variant)
    row.kind = "imported" if request.imported else "measured"
    row.labels = max(request.labels, _rule_of(request).labels, key=get_args(Seen).index)
    seeds: dict[int, set[int]] = defaultdict(set)
    for job in request.jobs:
        seeds[job.fold].add(job.seed)
    least, most = min(map(len, seeds.values())), max(map(len, seeds.values()))
    row.single_run = least == 1 and not request.deterministic
    row.figures = {"seeds": least, "folds": len(seeds), "all_settings": json.dumps(request.settings)}
    if (for_delta := _rule_of(request).labels) != "none":
        row.notes.append(f"{protocol.sweep.setting} chosen on {for_delta} labels")
    if request.rule.kind == "validation":
        row.notes.append(
            "checkpoint chosen on validation labels"
            if request.validated
            else "its last checkpoint counts, as there are no validation videos"
        )
    row.notes += [f"the stream '{name}' is {each.features}" for name, each in request.streams.items()]
    if least < max(most, protocol.seeds) and not request.imported:
        row.notes.append(f"{least if least == most else f'{least} to {most}'} of {protocol.seeds} seeds")
    if len(seeds) < len(request.tests):
        row.notes.append(f"{len(seeds)} of {len(request.tests)} folds")
    row.notes += entry.notes
    return row


def measured_row(entry: Entry, scorer: Scorer) -> Row:
    """A row with its scores. It stays blank unless every job that was asked for is stored."""
    request, row, scored = entry.request, blank_row(entry), {}
    same: dict[tuple[str, int], JobScores] = {}  # a deterministic method's seeds share one job
    for job in request.jobs:
        try:
            scored[job] = same[job.id, job.fold] = same.get((job.id, job.fold)) or scorer.score(request, job)
        except FileNotFoundError:
            pass
        except DamagedFile as error:
            row.notes.append(str(error).rstrip("."))
    if len(scored) < len(request.jobs):
        missing = len(request.jobs) - len(scored)
        row.notes.insert(0, f"incomplete: {missing} of {len(request.jobs)} jobs are missing")
        return row

    chosen = row.chosen = select_jobs(scored, _rule_of(request))
    folds: dict[int, dict[Job, JobScores]] = defaultdict(dict)
    for job, each in row.chosen.items():
        folds[job.fold][job] = each
    task = scorer.benchmark.task
    faults = {name: fault for each in chosen.values() for name, fault in each.faults.items()}
    row.notes += faults.values()
    if _rule_of(request).name == "label-free" and (
        idle := sum(not moved(job.swept, each.stats) for job, each in chosen.items())
    ):
        row.notes.append(
            f"in {idle} of {len(chosen)} runs training didn't move the mean score towards any delta, so "
            f"the one nearest to {FALLBACK_DELTA} counts"
        )
    row.scores = Measurements(
        {fold: FoldScores.of([each.items for each in runs.values()], faults) for fold, runs in folds.items()}
    )
    row.summarise(task)
    row.figures |= _over_runs(list(folds.values()), task)
    row.notes += _other_versions(scored.values())
    if lengths := [share for each in chosen.values() for share in each.lengths]:
        kept = fmean(lengths)
        row.notes.append(f"scored as finished summaries, which keep {kept:.1%} of a video on average")
    if all(each.maybe_summaries for each in chosen.values()):
        row.notes.append("its 0s and 1s were read as scores: if they are summaries, run `score` on it again")
    if over := {key for each in chosen.values() for key in each.over_budget}:
        row.over_budget = True
        row.notes.append(f"unranked: over the budget on {len(over)} video{'s' * (len(over) > 1)}")
    return row


def select_jobs(scored: Mapping[Job, JobScores], rule: SelectionRule) -> dict[Job, JobScores]:
    """One job for each fold and seed, in that order. On a tie, the lower swept value wins."""
    jobs = {(job.fold, job.seed, job.swept): job for job in sorted(scored, key=lambda job: job.swept or 0)}
    candidates = [
        Candidate(job.swept, scored[job].stats, scored[job].curve[scored[job].chosen], job.seed, job.fold)
        for job in jobs.values()
    ]
    selected = sorted((each.fold, each.seed, each.value) for each in select(rule, candidates))
    return {jobs[key]: scored[jobs[key]] for key in selected}


def _other_versions(runs: Iterable[JobScores]) -> list[str]:
    """A note for each third-party package that is not the one that these jobs ran with."""
    used = {pair for each in runs for pair in each.versions.items() if pair[0] != "vsbench" and pair[1]}
    return [
        f"made with {name} {version}, and {installed_version(name) or 'none'} is installed"
        for name, version in sorted(used)
        if version != installed_version(name)
    ]


def _over_runs(folds: Sequence[Mapping[Job, JobScores]], task: Task) -> dict[str, Any]:
    runs = [each for fold in folds for each in fold.values()]
    figures: dict[str, Any] = {
        f"{task.stem}_oracle": fmean(fmean(each.oracle for each in fold.values()) for fold in folds),
        "chosen_epochs": " | ".join(" ".join(str(each.chosen) for each in fold.values()) for fold in folds),
        "train_seconds": _mean(each.seconds for each in runs if each.seconds is not None),
        "hardware": ", ".join(sorted({each.hardware for each in runs})),
    }
    if next(iter(folds[0])).swept is not None:
        values = " | ".join(" ".join(str(job.swept) for job in fold) for fold in folds)
        figures[f"chosen_{Sweep.setting}s"] = values
    steadiness = [stability(np.array(each.curve)) for each in runs]
    figures |= {name: fmean(each[name] for each in steadiness if each) for name in steadiness[0]}
    cost = {name: median(each.cost[name] for each in runs if name in each.cost) for name in runs[0].cost}
    return figures | cost


def quoted_row(uses_test_labels: bool = False, **fields: Any) -> Row:
    """From one of `Task.published`."""
    return Row(**{"labels": "test" if uses_test_labels else "none", **fields}, kind="quoted")


def human_row(scorer: Scorer, folds: Iterable[int]) -> Row | None:
    human, tests = scorer.info.human, scorer.manifest.tests
    if not all(key in human for fold in folds for key in tests[fold]):
        return None
    scores = Measurements({fold: FoldScores.of([{key: human[key] for key in tests[fold]}]) for fold in folds})
    row = Row("human", kind="human", scores=scores)
    row.summarise(scorer.benchmark.task)
    return row
