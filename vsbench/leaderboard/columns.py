"""The names under which exports and tables give a row's figures."""

import json
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from vsbench.api.task import Task
from vsbench.leaderboard.rows import Paired, Row

CHOICES = ("chosen_deltas", "chosen_epochs", "chosen_settings")
COST = ("train_seconds", "parameters", "multiply_adds", "score_seconds", "score_bytes")
STABILITY = ("change", "tail_slope", "tail_volatility", "regret_auc", "monotonicity", "total_variation")
PAIRED = {
    "versus": "versus",
    "difference": "difference",
    "difference_low": "low",
    "difference_high": "high",
    "difference_p": "p_value",
}
Column = Callable[[Row], Any]


def columns(
    task: Task, metrics: Iterable[str], named_pair: Mapping[Row, Mapping[str, Paired]]
) -> dict[str, Column]:
    """Each column, in the order of the exports. `named_pair` holds the tests of `compare A B`, under A."""
    first, *others = metrics = list(metrics)

    def means(names: Iterable[str]) -> dict[str, Column]:
        return {name: partial(Row.mean, metric=name) for name in names}

    def statistics(metric: str, *names: str) -> dict[str, Column]:
        known: dict[str, Column] = {
            "sd": lambda row: row.scores.sd(metric),
            "oracle": lambda row: row.oracle,
            "low": lambda row: row.scores.interval(metric).low,
            "high": lambda row: row.scores.interval(metric).high,
            "tied_with_best": lambda row: row.standing.is_tied(metric),
            "p_value": lambda row: getattr(row.standing.against_best.get(metric), "p_value", None),
        }
        return {task.column(metric, name): known[name] for name in names}

    def tested(metric: str, part: str, row: Row) -> Any:
        return getattr(named_pair.get(row, row.standing.against_best).get(metric), part, None)

    found: dict[str, Column] = {"seeds": lambda row: row.seeds, "folds": lambda row: row.folds}
    found |= means(task.headings) | statistics(first, "sd", "oracle", "low", "high")
    found |= {"rank": lambda row: row.standing.rank, **statistics(first, "tied_with_best", "p_value")}
    found |= means(metrics)
    found["chosen_deltas"] = lambda row: row.choices(lambda job, _: job.swept.get("delta"))
    found["chosen_epochs"] = lambda row: row.choices(lambda _, scores: scores.chosen)
    found["chosen_settings"] = lambda row: row.choices(lambda job, _: job.choice.replace(" ", ",") or None)
    found |= {name: partial(_part, "cost", name) for name in COST}
    found |= {name: partial(_part, "stability", name) for name in STABILITY}
    found["hardware"] = lambda row: row.hardware
    found["all_settings"] = lambda row: row.request and json.dumps(row.request.settings)
    for metric in others:
        found |= statistics(
            metric, "sd", "low", "high", *("p_value", "tied_with_best") * (metric in task.contested)
        )
    for metric in metrics if named_pair else task.contested:
        found |= {task.column(metric, name): partial(tested, metric, part) for name, part in PAIRED.items()}
    return found


def _part(group: str, name: str, row: Row) -> float | None:
    figures: Mapping[str, float] = getattr(row, group)
    return figures.get(name)
