"""The summarizers that descend from SUM-GAN."""

from vsbench import Method, lazy
from vsbench_baselines.gan.config import SumGanConfig

METHODS = [
    Method(
        "sumgan-aae",
        lazy("vsbench_baselines.gan.sumgan:fit"),
        SumGanConfig,
        "SUM-GAN-AAE: an adversarial attention autoencoder",
        load=lazy("vsbench_baselines.gan.sumgan:load"),
    ),
]
