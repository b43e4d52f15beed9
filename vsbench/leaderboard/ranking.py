"""Orders a table's rows, finds those tied with the best, and compares two rows item by item."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from vsbench.api import Array, Task
from vsbench.api.method import Seen
from vsbench.leaderboard.rows import Row
from vsbench.leaderboard.statistics import LEVEL, holm, interval, paired_p


@dataclass(frozen=True)
class Paired:
    """One row's metric minus another's, on the folds that both have."""

    metric: str
    difference: float
    low: float
    high: float
    p_value: float
    by_item: dict[str, float]


def _gaps(first: Row, second: Row, metric: str) -> tuple[list[str], Array, Array]:
    """The keys, differences and weights of the items that both rows have a value for, in shared folds."""
    folds = sorted(first.items.keys() & second.items.keys())
    (keys, ours, weights), (other_keys, theirs, _) = first.units(metric, folds), second.units(metric, folds)
    shared, own, other = np.intersect1d(keys, other_keys, assume_unique=True, return_indices=True)
    return shared.tolist(), ours[own] - theirs[other], weights[own]


def paired(first: Row, second: Row, metric: str) -> Paired | None:
    keys, gaps, weights = _gaps(first, second, metric)
    if not keys:
        return None
    mean, by_item = float(np.average(gaps, weights=weights)), dict(zip(keys, gaps.tolist(), strict=True))
    return Paired(metric, mean, *interval(gaps, weights), paired_p(gaps, weights), by_item)


def p_values(row: Row, others: Sequence[Row], metric: str) -> list[float]:
    """A paired test of `row` against each of the others, with Holm's correction."""
    corrected = holm(np.array([paired_p(*_gaps(row, other, metric)[1:]) for other in others]))
    return [float(each) for each in corrected]


def contenders(rows: Sequence[Row], metric: str) -> list[Row]:
    """The ranked rows that have this metric, with the best first."""
    ranked = [row for row in rows if row.has("rank") and row.has(metric)]
    return sorted(ranked, key=lambda row: -row.figures[metric])


def rank(rows: list[Row], task: Task) -> list[Row]:
    """Rank the rows that compete, test them against each metric's best, and return all in display order.

    A row competes if it is complete, covers every fold that any row does, keeps to the budget, saw no label
    (or in a supervised task, no test label), and is not a variant.
    """
    metric = next(iter(task.metrics))
    entrants = [row for row in rows if row.items and row.kind != "human"]
    folds = {fold for row in entrants for fold in row.items}
    complete = [row for row in entrants if row.items.keys() == folds]
    for row in rows:
        row.apart = row.uses_test_labels if task.supervised else row.labels != "none"
    competing = [row for row in complete if not (row.apart or row.variant or row.over_budget)]
    for row in competing:
        row.figures["rank"] = 1 + sum(other.figures[metric] > row.figures[metric] for other in competing)
    for contested in task.contested:
        if entered := contenders(competing, contested):
            (best, *others), tied = entered, task.column(contested, "tied_with_best")
            best.figures[tied] = True
            for row, p_value in zip(others, p_values(best, others, contested), strict=True):
                row.figures |= {task.column(contested, "p_value"): p_value, tied: p_value >= LEVEL}

    def place(row: Row) -> tuple[object, ...]:
        value = row.figures.get(metric, -math.inf)
        unranked = "rank" not in row.figures
        seen = row.apart * get_args(Seen).index(row.labels)
        return row.kind == "quoted", seen, row.kind == "human", unranked, -value

    return sorted(rows, key=place)
