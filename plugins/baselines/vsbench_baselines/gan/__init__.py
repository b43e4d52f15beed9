"""The summarizers that descend from SUM-GAN."""

from vsbench import Method, Rule, lazy
from vsbench_baselines.gan import config

SMALL = {"width": 16}

METHODS = [
    Method(
        "sumgan",
        lazy("vsbench_baselines.gan.sumgan:fit"),
        config.SumGanConfig,
        "SUM-GAN: frames matter if an adversarial autoencoder can rebuild the video from them",
        load=lazy("vsbench_baselines.gan.sumgan:load"),
        trial=SMALL | {"discriminator_skip": 1},
    ),
    Method(
        "sumgan-sl",
        lazy("vsbench_baselines.gan.sumgan_aae:fit_sl"),
        config.SlConfig,
        "SUM-GAN-sl: SUM-GAN with a least-squares adversarial loss",
        load=lazy("vsbench_baselines.gan.sumgan:load"),
        trial=SMALL,
    ),
    Method(
        "sumgan-aae",
        lazy("vsbench_baselines.gan.sumgan_aae:fit_aae"),
        config.AaeConfig,
        "SUM-GAN-AAE: an adversarial attention autoencoder",
        load=lazy("vsbench_baselines.gan.sumgan:load"),
        trial=SMALL,
        upgrade=config.upgrade_aae,
    ),
    Method(
        "ac-sumgan",
        lazy("vsbench_baselines.gan.ac_sumgan:fit"),
        config.AcConfig,
        "AC-SUM-GAN: an actor and a critic pick fragments for SUM-GAN-sl",
        select=Rule("greatest", "criterion"),
        load=lazy("vsbench_baselines.gan.ac_sumgan:load"),
        trial=SMALL,
    ),
    Method(
        "csnet",
        lazy("vsbench_baselines.gan.csnet:fit"),
        config.CsNetConfig,
        "CSNet: SUM-GAN with a chunk and stride scorer, and a loss against flat scores",
        load=lazy("vsbench_baselines.gan.csnet:load"),
        trial=SMALL,
    ),
    Method(
        "sum-sr",
        lazy("vsbench_baselines.gan.sum_sr:fit"),
        config.SumSrConfig,
        "SUM-SR: a selector and a reconstructor that train in turns",
        load=lazy("vsbench_baselines.gan.sum_sr:load"),
        trial=SMALL | {"rounds": 2},
    ),
]
