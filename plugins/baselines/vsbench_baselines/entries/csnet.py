"""CSNet's settings, with its released code's defaults."""

from dataclasses import dataclass

from vsbench import Method, hookimpl, lazy, setting
from vsbench_baselines.entries import gan_family


@dataclass(frozen=True)
class CsNetConfig(gan_family.SkippingConfig):
    epochs: int = gan_family.epochs_setting(20)
    delta: float = gan_family.delta_setting(0.3)
    discriminator_lr: float = gan_family.discriminator_lr_setting(1e-4)
    discriminator_skip: int = gan_family.discriminator_skip_setting(1)
    decay_after: int = setting(10, "Epochs after which every learning rate falls tenfold", ge=0)


@hookimpl
def vsbench_methods() -> list[Method]:
    return [
        Method(
            "csnet",
            lazy("vsbench_baselines.gan.csnet:fit"),
            CsNetConfig,
            "CSNet: SUM-GAN with a chunk and stride scorer, and a loss against flat scores",
            load=lazy("vsbench_baselines.gan.csnet:load"),
            trial={"width": 16},
        )
    ]
