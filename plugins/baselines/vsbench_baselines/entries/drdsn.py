"""DR-DSN's settings, with its released code's defaults."""

from dataclasses import dataclass
from typing import Literal

from vsbench import Method, hookimpl, lazy, setting
from vsbench_baselines.entries.reinforce_family import ReinforceConfig


@dataclass(frozen=True)
class DrDsnConfig(ReinforceConfig):
    reward: Literal["both", "diversity", "representativeness"] = setting(
        "both", "both (DR-DSN), diversity (D-DSN) or representativeness (R-DSN)"
    )


@hookimpl
def vsbench_methods() -> list[Method]:
    return [
        Method(
            "drdsn",
            lazy("vsbench_baselines.drdsn:fit"),
            DrDsnConfig,
            "DR-DSN: an LSTM, rewarded for diverse, representative frames",
            load=lazy("vsbench_baselines.drdsn:load"),
        )
    ]
