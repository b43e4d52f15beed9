"""Gathers what the figures show from a row's stored jobs."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy
from typing import Any, NamedTuple

import numpy as np

from vsbench.io.arrays import Array
from vsbench.leaderboard.measurements import Measurements
from vsbench.leaderboard.rows import Row
from vsbench.leaderboard.scorer import ItemScores
from vsbench.leaderboard.scoring import measurements_of
from vsbench.leaderboard.statistics import Estimate
from vsbench.leaderboard.tables import Table
from vsbench.planning.grids import value_order
from vsbench.report.text import number, row_title
from vsbench.store.requests import Job


class Series(NamedTuple):
    x: Array
    y: Array
    """(seeds, points) each seed's mean over its folds."""

    @classmethod
    def of(cls, runs: Mapping[tuple[int, int], Mapping[float, float]]) -> "Series":
        """From each (seed, fold)'s points. Only the points that every run has are kept."""
        x = sorted(set.intersection(*map(set, runs.values())))
        seeds = defaultdict(list)
        for (seed, _), points in runs.items():
            seeds[seed].append([points[each] for each in x])
        return cls(np.array(x), np.array([np.mean(folds, 0) for folds in seeds.values()]))


def score_curve(row: Row) -> Series:
    """The task's first metric at each checkpoint."""
    return Series.of({(job.seed, job.fold): dict(enumerate(each.curve)) for job, each in row.chosen.items()})


def training_curves(table: Table, row: Row) -> dict[str, Series]:
    """Whatever the method logged in its stages or reported with its checkpoints, by epoch."""
    assert table.scorer
    found: dict[str, dict[tuple[int, int], dict[float, float]]] = defaultdict(lambda: defaultdict(dict))
    for job in row.chosen:
        result = table.scorer.store.read(job)
        stages = {f"{stage}: ": points for stage, points in result.curves.items()}
        stages[""] = [{**stats, "epoch": epoch} for epoch, stats in enumerate(result.stats)]
        for stage, points in stages.items():
            for point in points:
                for name in filter("epoch".__ne__, point):
                    found[stage + name][job.seed, job.fold][point["epoch"]] = point[name]
    return {name: Series.of(runs) for name, runs in found.items()}


def sweep(table: Table, row: Row, setting: str, metric: str) -> dict[Any, Estimate]:
    """The metric at each value, in order: from the row's own sweep, and from rows that differ in no more.

    It is empty unless there are several values.
    """
    assert table.scorer
    found: dict[Any, Measurements] = {}
    for other in table.rows:
        if not (other.chosen and other.request) or other.request.jobs[0].swept.keys() - {setting}:
            continue
        if apart_from(setting, other) != apart_from(setting, row):
            continue
        request, by_value = other.request, defaultdict[Any, dict[Job, ItemScores]](dict)
        for job in sorted(request.jobs, key=lambda job: (job.fold, job.seed)):
            if isinstance(value := request.settings_of(job).get(setting), int | float | str):
                is_main = metric in table.task.headings
                scores = (
                    table.scorer.score(request, job) if is_main else table.scorer.more(request, job, [metric])
                )
                by_value[value][job] = scores
        found |= {value: measurements_of(jobs, table.scorer)[0] for value, jobs in by_value.items()}
    return {
        value: found[value].interval(metric) for value in sorted(found, key=value_order) if len(found) > 1
    }


def apart_from(setting: str, row: Row) -> str:
    """Equal for rows with the same code, folds and settings, whatever their value of this one."""
    assert row.request
    request = row.request
    others = sorted((name, value) for name, value in request.settings.items() if name != setting)
    return repr(
        [row.method, request.source, request.precision, request.extras, sorted(row.scores.folds), others]
    )


def examples(
    table: Table, rows: Sequence[Row], keys: Collection[str], fold: int | None = None, seed: int | None = None
) -> dict[str, dict[str, Any]]:
    """For each item, each row's prediction from its first run on it, under a label that names that run."""
    assert table.scorer
    found: dict[str, dict[str, Any]] = {key: {} for key in keys}
    for row in rows:
        for job, own in _first_runs(row, keys, fold, seed):
            scored = row.chosen[job]
            stored = zip(scored.items, table.scorer.store.read(job).predictions, strict=True)
            predictions = {key: copy(each[scored.chosen]) for key, each in stored if key in own}
            for key in own:
                values = {
                    name: number(scored.items[key][name], name, brief=True)
                    for name in table.task.contested[:2]
                }
                figures = ", ".join(
                    f"{table.task.headings[name]} {text}" for name, text in values.items() if text
                )
                label = f"{row_title(row)}: {figures} (fold {job.fold}, seed {job.seed})"
                found[key][label] = predictions[key]
    return found


def _first_runs(
    row: Row, keys: Collection[str], fold: int | None, seed: int | None
) -> Iterator[tuple[Job, set[str]]]:
    left = set(keys)
    for job, scored in row.chosen.items():
        if fold in (None, job.fold) and seed in (None, job.seed) and (own := left & scored.items.keys()):
            left -= own
            yield job, own
