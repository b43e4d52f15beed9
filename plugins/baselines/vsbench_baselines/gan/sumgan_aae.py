"""SUM-GAN-AAE (Apostolidis et al., 2020): SUM-GAN-sl with an attention autoencoder."""

from collections.abc import Iterator, Sequence
from functools import partial

from vsbench import Checkpoint, Context, UserError, Video
from vsbench_baselines.entries.sumgan_aae import AaeConfig
from vsbench_baselines.gan.losses import scorer_update
from vsbench_baselines.gan.networks import AttentionAutoencoder, Scorer, SumGan
from vsbench_baselines.gan.sumgan_sl import decoder_update, discriminator_update
from vsbench_baselines.gan.training import train_gan


def fit(train: Sequence[Video], config: AaeConfig, context: Context) -> Iterator[Checkpoint]:
    if config.recipe != "released":
        raise UserError(f"recipe={config.recipe} only marks stored runs and models, and can't be trained.")
    model = SumGan(Scorer(train[0].dim, config.width), AttentionAutoencoder(config.width, config.width))
    losses = partial(scorer_update, delta=config.delta), decoder_update, discriminator_update
    return train_gan(model, losses, train, config, context)
