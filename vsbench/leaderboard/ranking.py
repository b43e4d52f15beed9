"""Orders a table's rows, finds those tied with the best, and compares two rows item by item."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from vsbench.api.method import Seen
from vsbench.api.task import Task
from vsbench.leaderboard.remembered_tests import remembered
from vsbench.leaderboard.rows import Paired, Row, Standing
from vsbench.leaderboard.statistics import paired_test


def paired(first: Row, second: Row, metric: str, tests: int = 1) -> Paired | None:
    """`tests` is how many comparisons this is one of. None if the rows share no item."""
    folds = first.scores.folds.keys() & second.scores.folds.keys()
    ours, theirs = (row.scores.on_folds(folds).items(metric) for row in (first, second))
    keys, own, other = np.intersect1d(ours.keys, theirs.keys, assume_unique=True, return_indices=True)
    if not len(keys):
        return None
    ours, theirs = ours.at(own), theirs.at(other)
    by_item = dict(zip(ours.keys, (ours.values.mean(0) - theirs.values.mean(0)).tolist(), strict=True))
    ours, theirs = (each.pooled(first.scores.unit_of) for each in (ours, theirs))
    outcome = remembered(paired_test, ours.values, theirs.values, ours.weights, tests)
    return Paired(metric, second.name, *outcome, by_item)


def contenders(rows: Sequence[Row], metric: str, with_query: bool = False) -> list[Row]:
    """The ranked rows that have this metric, and that do or don't read the query, with the best first."""
    return _best_first([row for row in rows if row.standing.rank and row.reads_query == with_query], metric)


def _best_first(rows: Sequence[Row], metric: str) -> list[Row]:
    return sorted((row for row in rows if row.has(metric)), key=lambda row: -row.mean(metric))


def ranked(rows: Sequence[Row], task: Task) -> list[Row]:
    """The rows with their standings, in display order.

    A row competes if it is complete, covers every fold that any row does, keeps to the budget, saw no label
    (or in a supervised task, no test label), and is not a variant. Its rivals read the query if it does.
    """
    first = task.metrics[0].name
    apart = [row for row in rows if row.labels == "test" or (row.labels != "none" and not task.supervised)]
    entrants = [row for row in rows if row.scores.folds and row.kind != "human"]
    folds = {fold for row in entrants for fold in row.scores.folds}
    complete = [row for row in entrants if row.scores.folds.keys() == folds]
    competing = [row for row in complete if not (row in apart or row.variant or row.over_budget)]
    leagues = {query: [row for row in competing if row.reads_query == query] for query in (False, True)}
    orders = {
        query: {metric: _best_first(rivals, metric) for metric in task.contested}
        for query, rivals in leagues.items()
    }

    def standing(row: Row) -> Standing:
        if row not in competing:
            return Standing(apart=row in apart)
        rivals = leagues[row.reads_query]
        tests = {
            metric: None if row is order[0] else paired(row, order[0], metric, math.comb(len(order), 2))
            for metric, order in orders[row.reads_query].items()
            if row in order
        }
        return Standing(1 + sum(other.mean(first) > row.mean(first) for other in rivals), False, tests)

    def place(row: Row) -> tuple[object, ...]:
        seen = row.standing.apart * get_args(Seen).index(row.labels)
        value = row.mean(first) if row.has(first) else -math.inf
        return row.kind == "quoted", seen, row.reads_query, row.kind == "human", not row.standing.rank, -value

    return sorted((replace(row, standing=standing(row)) for row in rows), key=place)
