"""Orders a table's rows, finds those tied with the best, and compares two rows item by item."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from vsbench.api import Task
from vsbench.api.method import Seen
from vsbench.leaderboard.rows import Row
from vsbench.leaderboard.statistics import LEVEL, paired_test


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


def paired(first: Row, second: Row, metric: str, rows: int = 2) -> Paired | None:
    """`rows` is the number of rows that these two were picked from. None if they share no item."""
    folds = first.scores.folds.keys() & second.scores.folds.keys()
    ours, theirs = (row.scores.on_folds(folds).units(metric) for row in (first, second))
    keys, own, other = np.intersect1d(ours.keys, theirs.keys, assume_unique=True, return_indices=True)
    if not len(keys):
        return None
    values = ours.values[:, own], theirs.values[:, other]
    by_item = dict(zip(keys.tolist(), (values[0].mean(0) - values[1].mean(0)).tolist(), strict=True))
    return Paired(metric, second.name, *paired_test(*values, ours.weights[own], rows), by_item)


def contenders(rows: Sequence[Row], metric: str) -> list[Row]:
    """The ranked rows that have this metric, with the best first."""
    ranked = [row for row in rows if row.has("rank") and row.has(metric)]
    return sorted(ranked, key=lambda row: -row.figures[metric])


def pair_figures(pair: Paired, task: Task) -> dict[str, object]:
    """The columns that exports give for a paired test."""
    values = {"versus": pair.versus, "difference": pair.difference, "difference_low": pair.low}
    values |= {"difference_high": pair.high, "difference_p": pair.p_value}
    return {task.column(pair.metric, name): value for name, value in values.items()}


def rank(rows: list[Row], task: Task) -> list[Row]:
    """Rank the rows that compete, test them against each metric's best, and return all in display order.

    A row competes if it is complete, covers every fold that any row does, keeps to the budget, saw no label
    (or in a supervised task, no test label), and is not a variant.
    """
    metric = next(iter(task.metrics))
    entrants = [row for row in rows if row.scores.folds and row.kind != "human"]
    folds = {fold for row in entrants for fold in row.scores.folds}
    complete = [row for row in entrants if row.scores.folds.keys() == folds]
    for row in rows:
        row.apart = row.uses_test_labels if task.supervised else row.labels != "none"
    competing = [row for row in complete if not (row.apart or row.variant or row.over_budget)]
    for row in competing:
        row.figures["rank"] = 1 + sum(other.figures[metric] > row.figures[metric] for other in competing)
    for contested in task.contested:
        if entered := contenders(competing, contested):
            (best, *others), tied = entered, task.column(contested, "tied_with_best")
            best.figures[tied] = True
            for row in others:
                pair = paired(row, best, contested, len(entered))
                row.figures[tied] = not (pair and pair.significant)
                if pair:
                    row.figures |= pair_figures(pair, task) | {
                        task.column(contested, "p_value"): pair.p_value
                    }

    def place(row: Row) -> tuple[object, ...]:
        value = row.figures.get(metric, -math.inf)
        unranked = "rank" not in row.figures
        seen = row.apart * get_args(Seen).index(row.labels)
        return row.kind == "quoted", seen, row.kind == "human", unranked, -value

    return sorted(rows, key=place)
