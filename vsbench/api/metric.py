"""What a plugin describes a metric with."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

_TAKEN = re.compile(
    r"method|protocol|(all_)?settings|features|kind|streams|inputs|labels|variant|seeds|folds?|rank"
    r"|single_run|videos?|name|category|notes|synthetic|splits|departures|protocol_version|data|table|command|versions"
    r"|commit|device|precision|hardware|chosen_\w+|(train|score)_seconds|parameters|multiply_adds"
    r"|score_bytes|change|tail_\w+|regret_auc|monotonicity|total_variation|interval|checkpoint"
    r"|length|over_budget|(\w+_)?(p_value|tied_with_best)|\w+_(sd|low|high|oracle|versus|difference|difference_p)"
)
"""The columns that exports have already."""


@dataclass(frozen=True)
class Metric:
    """A column of the leaderboard. It is computed from stored predictions, so it trains nothing."""

    name: str
    compute: Callable[[Any], float]
    """One test item's value, or NaN if it has none. For summaries, its argument is a `Prediction`."""
    description: str = ""
    heading: str = ""
    """A short title for tables. The default is the name."""
    task: str = "summary"
    """The task that `vsbench_metrics` adds it to. Those in a Task's own `metrics` need none."""
    decimals: int = 3
    baseline: Callable[[Any], float] | None = None
    """Makes the metric a percentage: 100 x a fold's mean of `compute` / its mean of this."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z]\w*", self.name, re.ASCII) or _TAKEN.fullmatch(self.name):
            raise ValueError(f"a Metric's name must be one word that no other column has, not {self.name!r}")
