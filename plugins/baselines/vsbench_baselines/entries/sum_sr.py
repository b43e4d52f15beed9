"""SUM-SR's settings, with its released code's defaults."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from vsbench import Method, hookimpl, lazy, setting
from vsbench_baselines.entries import gan_family


@dataclass(frozen=True)
class SumSrConfig:
    rounds: int = setting(5, "Rounds, each of which trains the reconstructor and then the selector", ge=0)
    reconstructor_epochs: int = setting(100, "The reconstructor's epochs in each round", ge=0)
    epochs: int = setting(100, "The selector's epochs in each round", ge=1)
    width: int = gan_family.width_setting(512)
    delta: float = gan_family.delta_setting(0.7)
    lr: float = setting(1e-4, "Learning rate", gt=0)
    budget: float = setting(0.15, "The share of a video that its own summaries hold in training", gt=0, le=1)


def upgrade(stored: Mapping[str, Any]) -> tuple[str, Mapping[str, Any]]:
    """Runs with no `budget` used 0.15."""
    return "sum-sr", {"budget": 0.15, **stored}


@hookimpl
def vsbench_methods() -> list[Method]:
    return [
        Method(
            "sum-sr",
            lazy("vsbench_baselines.gan.sum_sr:fit"),
            SumSrConfig,
            "SUM-SR: a selector and a reconstructor that train in turns",
            load=lazy("vsbench_baselines.gan.sum_sr:load"),
            trial={"width": 16, "rounds": 2},
            upgrade=upgrade,
        )
    ]
