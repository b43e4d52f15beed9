"""One row of a leaderboard, from the jobs that were asked for."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean, median, stdev
from typing import Any

import numpy as np

from vsbench.api import Array
from vsbench.jobs.provenance import installed_version
from vsbench.jobs.store import Job, Request
from vsbench.metrics.stability import stability
from vsbench.metrics.statistics import interval
from vsbench.report.entries import Entry
from vsbench.report.scoring import Scored, Scorer
from vsbench.report.selection import select
from vsbench.task import Task
from vsbench.tensors import Damaged

Items = dict[int, dict[str, dict[str, float]]]
"""Fold, then test item, then metric."""


@dataclass
class Row:
    method: str
    settings: str = ""
    kind: str = "measured"
    """measured, imported, reference, human or quoted."""
    uses_test_labels: bool = False
    variant: bool = False
    """Whether another row of the same method is the one that ranks."""
    over_budget: bool = False
    notes: list[str] = field(default_factory=list)
    figures: dict[str, Any] = field(default_factory=dict)
    items: Items = field(default_factory=dict)
    """Averaged over seeds. Empty for a row with no figures of its own."""
    request: Request | None = None
    chosen: dict[Job, Scored] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.method} {self.settings}".strip()

    def units(self, metric: str, folds: Iterable[int] | None = None) -> tuple[list[str], Array, Array]:
        """Each item once, with its mean value and its weight in the mean over items, then folds."""
        seen: dict[str, list[tuple[float, float]]] = defaultdict(list)
        for fold in self.items if folds is None else folds:
            for key, values in self.items[fold].items():
                seen[key].append((values[metric], 1 / len(self.items[fold])))
        keys = sorted(seen)
        weights = np.array([sum(weight for _, weight in seen[key]) for key in keys])
        return keys, np.array([sum(v * weight for v, weight in seen[key]) for key in keys]) / weights, weights

    def summarise(self, task: Task) -> None:
        for metric in task.metrics:
            self.figures[metric] = _mean(
                _mean(v[metric] for v in fold.values()) for fold in self.items.values()
            )
        _, values, weights = self.units(next(iter(task.metrics)))
        self.figures[f"{task.stem}_low"], self.figures[f"{task.stem}_high"] = interval(values, weights)
        self.figures["folds"] = len(self.items)


def _mean(values: Iterable[float]) -> float:
    """Of the values that exist."""
    known = [value for value in values if not math.isnan(value)]
    return fmean(known) if known else math.nan


def blank_row(entry: Entry) -> Row:
    """What can be said of an entry without any of its jobs."""
    request, protocol = entry.request, entry.request.protocol
    row = Row(request.method, entry.settings, request=request, variant=entry.variant)
    row.kind = "imported" if request.imported else "measured"
    row.uses_test_labels = protocol.delta.uses_test_labels and request.jobs[0].delta is not None
    seeds: dict[int, set[int]] = defaultdict(set)
    for job in request.jobs:
        seeds[job.fold].add(job.seed)
    least, most = min(map(len, seeds.values())), max(map(len, seeds.values()))
    row.figures = {"seeds": least, "folds": len(seeds), "all_settings": json.dumps(request.settings)}
    if row.uses_test_labels:
        row.notes.append("delta chosen on test labels")
    if least < max(most, protocol.seeds):
        row.notes.append(f"{least if least == most else f'{least} to {most}'} of {protocol.seeds} seeds")
    if len(seeds) < len(request.tests):
        row.notes.append(f"{len(seeds)} of {len(request.tests)} folds")
    row.notes += entry.notes
    return row


def measured_row(entry: Entry, scorer: Scorer) -> Row:
    """A row has figures only if every job that was asked for is there."""
    request, row, scored = entry.request, blank_row(entry), {}
    for job in request.jobs:
        try:
            scored[job] = scorer.score(request, job)
        except FileNotFoundError:
            pass
        except Damaged as error:
            row.notes.append(str(error).rstrip("."))
    if len(scored) < len(request.jobs):
        row.notes.insert(
            0, f"incomplete: {len(request.jobs) - len(scored)} of {len(request.jobs)} jobs are missing"
        )
        return row

    chosen = select(scored, request.protocol.delta.rule)
    row.chosen = dict(sorted(chosen.items(), key=lambda pair: (pair[0].fold, pair[0].seed)))
    folds: dict[int, dict[Job, Scored]] = defaultdict(dict)
    for job, each in row.chosen.items():
        folds[job.fold][job] = each
    task = scorer.source.task
    row.items = {
        fold: {
            key: {metric: fmean(each.items[key][metric] for each in runs.values()) for metric in task.metrics}
            for key in request.tests[fold]
        }
        for fold, runs in folds.items()
    }
    row.summarise(task)
    row.figures |= _over_runs(list(folds.values()), task.stem)
    row.notes += _other_versions(scored.values())
    if lengths := [share for each in chosen.values() for share in each.lengths]:
        row.notes.append(
            f"scored as finished summaries, which keep {fmean(lengths):.1%} of a video on average"
        )
    if over := {key for each in chosen.values() for key in each.over_budget}:
        row.over_budget = True
        row.notes.append(f"unranked: over the budget on {len(over)} video{'s' * (len(over) > 1)}")
    return row


def _other_versions(runs: Iterable[Scored]) -> list[str]:
    """A note for each third-party package that is not the one that these jobs ran with."""
    used = {pair for each in runs for pair in each.versions.items() if pair[0] != "vsbench" and pair[1]}
    return [
        f"made with {name} {version}, and {installed_version(name) or 'none'} is installed"
        for name, version in sorted(used)
        if version != installed_version(name)
    ]


def _over_runs(folds: Sequence[Mapping[Job, Scored]], stem: str) -> dict[str, Any]:
    runs = [each for fold in folds for each in fold.values()]
    figures: dict[str, Any] = {
        f"{stem}_oracle": fmean(fmean(max(each.curve) for each in fold.values()) for fold in folds),
        "chosen_epochs": " | ".join(" ".join(str(each.chosen) for each in fold.values()) for fold in folds),
        "train_seconds": _mean(each.seconds for each in runs if each.seconds is not None),
        "hardware": ", ".join(sorted({each.hardware for each in runs})),
    }
    if all(len(fold) > 1 for fold in folds):
        figures[f"{stem}_sd"] = fmean(
            stdev(each.curve[each.chosen] for each in fold.values()) for fold in folds
        )
    if next(iter(folds[0])).delta is not None:
        figures["chosen_deltas"] = " | ".join(" ".join(str(job.delta) for job in fold) for fold in folds)
    steadiness = [stability(np.array(each.curve)) for each in runs]
    figures |= {name: fmean(each[name] for each in steadiness if each) for name in steadiness[0]}
    return figures | {
        name: median(each.cost[name] for each in runs if name in each.cost) for name in runs[0].cost
    }


def human_row(scorer: Scorer, folds: Iterable[int]) -> Row | None:
    human, tests = scorer.facts.human, scorer.facts.manifest.tests
    if not all(key in human for fold in folds for key in tests[fold]):
        return None
    row = Row("human", kind="human", items={fold: {key: human[key] for key in tests[fold]} for fold in folds})
    row.summarise(scorer.source.task)
    return row
