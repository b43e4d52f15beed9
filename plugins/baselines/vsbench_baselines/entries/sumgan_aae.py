"""SUM-GAN-AAE's settings, with its released code's defaults."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from vsbench import Method, hookimpl, lazy, setting
from vsbench_baselines.entries import gan_family


@dataclass(frozen=True)
class AaeConfig(gan_family.GanConfig):
    delta: float = gan_family.delta_setting(0.15)
    recipe: Literal["released", "parallel-decoder"] = setting(
        "released", "parallel-decoder marks the runs and models of an earlier vsbench, and can't be trained"
    )


def upgrade(stored: Mapping[str, Any]) -> tuple[str, Mapping[str, Any]]:
    """Runs with no `recipe` had a decoder that didn't feed back its output. Their scorer is today's."""
    return "sumgan-aae", {"recipe": "parallel-decoder", **stored}


@hookimpl
def vsbench_methods() -> list[Method]:
    return [
        Method(
            "sumgan-aae",
            lazy("vsbench_baselines.gan.sumgan_aae:fit"),
            AaeConfig,
            "SUM-GAN-AAE: an adversarial attention autoencoder",
            load=lazy("vsbench_baselines.gan.training:load"),
            trial={"width": 16},
            upgrade=upgrade,
        )
    ]
