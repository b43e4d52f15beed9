"""AC-SUM-GAN's settings, with its released code's defaults."""

from dataclasses import dataclass

from vsbench import Method, Rule, hookimpl, lazy
from vsbench_baselines.entries import gan_family


@dataclass(frozen=True)
class AcConfig(gan_family.GanConfig):
    width: int = gan_family.width_setting(512)


@hookimpl
def vsbench_methods() -> list[Method]:
    return [
        Method(
            "ac-sumgan",
            lazy("vsbench_baselines.gan.ac_sumgan:fit"),
            AcConfig,
            "AC-SUM-GAN: an actor and a critic pick fragments for SUM-GAN-sl",
            select=Rule("greatest", "criterion"),
            load=lazy("vsbench_baselines.gan.ac_sumgan:load"),
            trial={"width": 16},
        )
    ]
