"""Gathers what the figures show from a row's stored jobs."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from vsbench.io.arrays import Array
from vsbench.leaderboard.rows import Row
from vsbench.leaderboard.tables import Table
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


def sweep(table: Table, row: Row) -> Series | None:
    """The first metric against delta, from a protocol's sweep or from rows that differ in delta alone."""
    assert table.scorer
    runs: dict[tuple[int, int], dict[float, float]] = defaultdict(dict)
    metric, setting = table.task.metrics[0].name, table.protocol.sweep.setting
    for other in table.rows:
        if other.chosen and other.request and apart_from_delta(table, other) == apart_from_delta(table, row):
            for job in other.request.jobs:
                value = other.request.settings_with(job.swept).get(setting)
                if isinstance(value, int | float):
                    items = table.scorer.score(other.request, job).items.values()
                    runs[job.seed, job.fold][value] = fmean(item[metric] for item in items)
    most = max(map(len, runs.values()), default=0)
    return (
        Series.of({run: points for run, points in runs.items() if len(points) == most}) if most > 1 else None
    )


def apart_from_delta(table: Table, row: Row) -> str:
    """Equal for rows with the same code, folds and settings, whatever their delta."""
    assert row.request
    request, setting = row.request, table.protocol.sweep.setting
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
