"""Sweep a setting, then select one of its values by a rule that declares which labels it sees.

Every choice between results is made here: a swept setting, the checkpoint of a job, the oracle's
checkpoint, and the point of a grid that ranks. A rule gets test scores only if it declares `labels="test"`,
and a job computes validation scores only for a rule that declares `labels="validation"`.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from statistics import fmean
from typing import Any, NamedTuple

from vsbench.api.method import VALIDATION_SCORE, Rule, Seen

FALLBACK_DELTA = 0.5
LARGEST_RATIO = 1.5


class Candidate(NamedTuple):
    """The result of one swept value, on one seed and fold."""

    value: Any
    stats: Mapping[str, float]
    """Figures that were computed without any test label."""
    test_score: float = math.nan
    seed: int = 0
    fold: int = 0


class SelectionRule(NamedTuple):
    name: str
    labels: Seen
    merit: Callable[[Candidate], tuple[float, ...]]
    """Higher is better. Each number only breaks ties in the numbers before it."""
    per_fold: bool = True
    """Whether each fold selects for itself. If not, merits are averaged over the folds."""


def select(rule: SelectionRule, candidates: Iterable[Candidate]) -> list[Candidate]:
    """The best candidate of each seed and fold. On a tie, the one that was given first wins."""

    def merit(group: list[Candidate]) -> tuple[float, ...]:
        visible = group if rule.labels == "test" else [each._replace(test_score=math.nan) for each in group]
        return tuple(map(fmean, zip(*map(rule.merit, visible), strict=True)))

    sweeps: dict[object, dict[Any, list[Candidate]]] = defaultdict(lambda: defaultdict(list))
    for each in candidates:
        sweeps[each.seed, each.fold if rule.per_fold else None][each.value].append(each)
    return [each for by_value in sweeps.values() for each in max(by_value.values(), key=merit)]


def checkpoint_rule(rule: Rule) -> SelectionRule:
    """A method's own rule. If no checkpoint from `start` on has the statistic, the last one wins."""

    validates = rule.kind == "validation"

    def merit(checkpoint: Candidate) -> tuple[float, ...]:
        stat = checkpoint.stats.get(VALIDATION_SCORE if validates else rule.stat, math.nan)
        if rule.kind == "last" or checkpoint.value < rule.start or not math.isfinite(stat):
            return 0, checkpoint.value
        return 1, -stat if rule.kind == "least" else stat

    return SelectionRule(str(rule), "validation" if validates else "none", merit)


def chosen_checkpoint(rule: Rule, stats: Iterable[Mapping[str, float]]) -> int:
    """The number of the checkpoint that the rule chooses, given what each one reported."""
    return int(select(checkpoint_rule(rule), (Candidate(*each) for each in enumerate(stats)))[0].value)


def _test_score(candidate: Candidate) -> tuple[float]:
    return (candidate.test_score,)


def moved(stats: Mapping[str, float]) -> float:
    """CA-SUM's criterion: what share of the way to delta training moved the mean score, or 0 if too far."""
    if "untrained_mean" in stats and (distance := abs(stats["delta"] - stats["untrained_mean"])):
        ratio = abs(stats["trained_mean"] - stats["untrained_mean"]) / distance
        return float(ratio if ratio <= LARGEST_RATIO else 0)
    return 0


def _movement(candidate: Candidate) -> tuple[float]:
    return (moved(candidate.stats) or -1 - abs(candidate.stats["delta"] - FALLBACK_DELTA),)


def _nearest_default(row: Candidate) -> tuple[float, ...]:
    """It uses no figure and no time, so neither test labels nor a repeated command can steer it."""
    return row.stats["finished"], row.stats["folds"], -row.stats["changed_settings"], row.stats["current"]


ORACLE = SelectionRule("oracle", "test", _test_score)
GRID_RULE = SelectionRule("nearest to the defaults", "none", _nearest_default)
PROTOCOL_RULES = {
    rule.name: rule
    for rule in (
        SelectionRule("fixed", "none", lambda only: ()),
        SelectionRule("label-free", "none", _movement),
        SelectionRule("validation", "validation", lambda each: (each.stats.get(VALIDATION_SCORE, 0),)),
        SelectionRule("per-fold", "test", _test_score),
        SelectionRule("per-dataset", "test", _test_score, per_fold=False),
    )
}
