"""SUM-GAN-sl's settings, with its released code's defaults."""

from dataclasses import dataclass

from vsbench import Method, hookimpl, lazy
from vsbench_baselines.entries import gan_family


@dataclass(frozen=True)
class SlConfig(gan_family.GanConfig):
    delta: float = gan_family.delta_setting(0.1)


@hookimpl
def vsbench_methods() -> list[Method]:
    return [
        Method(
            "sumgan-sl",
            lazy("vsbench_baselines.gan.sumgan_sl:fit"),
            SlConfig,
            "SUM-GAN-sl: SUM-GAN with a least-squares adversarial loss",
            load=lazy("vsbench_baselines.gan.training:load"),
            trial={"width": 16},
        )
    ]
