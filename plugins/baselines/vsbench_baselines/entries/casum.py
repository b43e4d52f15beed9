"""CA-SUM's settings, with its released code's defaults."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from vsbench import Method, Rule, hookimpl, lazy, setting
from vsbench_baselines.entries.casum_family import ConcentrationConfig


@dataclass(frozen=True)
class CaSumConfig(ConcentrationConfig):
    block: int = setting(60, "Steps per block of attention", ge=1)


def upgrade(stored: Mapping[str, Any]) -> tuple[str, Mapping[str, Any]]:
    """Version 0.1 started the layer norms' biases at 0, and never reduced the features."""
    return "casum", {"norm_bias": 0.0, "width": 0, **stored}


@hookimpl
def vsbench_methods() -> list[Method]:
    return [
        Method(
            "casum",
            lazy("vsbench_baselines.casum:fit"),
            CaSumConfig,
            "CA-SUM: block attention, trained on length",
            select=Rule("least", "loss", 21),
            load=lazy("vsbench_baselines.casum:load"),
            upgrade=upgrade,
        )
    ]
