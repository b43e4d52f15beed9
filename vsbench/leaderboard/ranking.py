"""Orders a table's rows, finds those tied with the best, and compares two rows item by item."""

import math
from dataclasses import dataclass

import numpy as np

from vsbench.api import Task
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


def paired(first: Row, second: Row, metric: str) -> Paired | None:
    folds = sorted(first.items.keys() & second.items.keys())
    keys, ours, weights = first.units(metric, folds)
    gaps = ours - second.units(metric, folds)[1]
    known = ~np.isnan(gaps)
    if not known.any():
        return None
    by_item = {key: gap for key, gap in zip(keys, gaps.tolist(), strict=True) if not math.isnan(gap)}
    gaps, weights = gaps[known], weights[known]
    mean = float(np.average(gaps, weights=weights))
    return Paired(metric, mean, *interval(gaps, weights), paired_p(gaps, weights), by_item)


def rank(rows: list[Row], task: Task) -> list[Row]:
    """Rank the rows that compete, test each against the best, and return all rows in display order.

    A row competes if it is complete, covers every fold that any row does, keeps to the budget, uses no test
    label, and is not a variant.
    """
    metric = next(iter(task.metrics))
    entrants = [row for row in rows if row.items and row.kind != "human"]
    folds = {fold for row in entrants for fold in row.items}
    complete = [row for row in entrants if row.items.keys() == folds]
    competing = [row for row in complete if not (row.uses_test_labels or row.variant or row.over_budget)]
    competing.sort(key=lambda row: -row.figures[metric])
    for row in competing:
        row.figures["rank"] = 1 + sum(other.figures[metric] > row.figures[metric] for other in competing)
    if competing:
        best, *others = competing
        best.figures["tied_with_best"] = True
        _, values, weights = best.units(metric)
        p_values = holm(np.array([paired_p(values - row.units(metric)[1], weights) for row in others]))
        for row, p_value in zip(others, p_values.tolist(), strict=True):
            row.figures |= {"p_value": p_value, "tied_with_best": p_value >= LEVEL}

    def place(row: Row) -> tuple[object, ...]:
        value = row.figures.get(metric, -math.inf)
        unranked = "rank" not in row.figures
        return row.kind == "quoted", row.uses_test_labels, row.kind == "human", unranked, -value

    return sorted(rows, key=place)
