"""SUM-Ind's settings, with its released code's defaults."""

from dataclasses import dataclass

from vsbench import Method, hookimpl, lazy, setting
from vsbench_baselines.entries.reinforce_family import ReinforceConfig


@dataclass(frozen=True)
class SumIndConfig(ReinforceConfig):
    epochs: int = setting(200, "Epochs", ge=0)
    hidden: int = setting(128, "Recurrent units each way, in each of two layers", ge=1, le=8192)
    uniformity: float = setting(0.45, "The reward's weight on selecting near each shot's middle", ge=0)
    representativeness: float = setting(0.40, "Its weight on representativeness", ge=0)
    diversity: float = setting(0.15, "Its weight on diversity", ge=0)


@hookimpl
def vsbench_methods() -> list[Method]:
    return [
        Method(
            "sum-ind",
            lazy("vsbench_baselines.sumind:fit"),
            SumIndConfig,
            "SUM-Ind: independently recurrent units, also rewarded for a frame in each shot",
            load=lazy("vsbench_baselines.sumind:load"),
            trial={"hidden": 16},
        )
    ]
