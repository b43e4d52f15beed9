"""SUM-GAN's settings, with its released code's defaults."""

from dataclasses import dataclass

from vsbench import Method, hookimpl, lazy
from vsbench_baselines.entries import gan_family


@dataclass(frozen=True)
class SumGanConfig(gan_family.SkippingConfig):
    epochs: int = gan_family.epochs_setting(50)
    delta: float = gan_family.delta_setting(0.3)
    discriminator_skip: int = gan_family.discriminator_skip_setting(16)


@hookimpl
def vsbench_methods() -> list[Method]:
    return [
        Method(
            "sumgan",
            lazy("vsbench_baselines.gan.sumgan:fit"),
            SumGanConfig,
            "SUM-GAN: frames matter if an adversarial autoencoder can rebuild the video from them",
            load=lazy("vsbench_baselines.gan.training:load"),
            trial={"width": 16, "discriminator_skip": 1},
        )
    ]
