"""SegSum's settings, with its released code's defaults."""

from dataclasses import dataclass

from vsbench import Method, hookimpl, lazy, setting
from vsbench_baselines.entries.casum_family import ConcentrationConfig


@dataclass(frozen=True)
class SegSumConfig(ConcentrationConfig):
    block: int = setting(2, "Shots per block of attention", ge=1)
    decay_every: int = setting(100, "The learning rate falls tenfold after each this many epochs", ge=1)


@hookimpl
def vsbench_methods() -> list[Method]:
    return [
        Method(
            "segsum",
            lazy("vsbench_baselines.segsum:fit"),
            SegSumConfig,
            "SegSum: CA-SUM over shots",
            load=lazy("vsbench_baselines.segsum:load"),
        )
    ]
