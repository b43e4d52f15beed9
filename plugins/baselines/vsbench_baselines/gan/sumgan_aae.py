"""SUM-GAN-AAE (Apostolidis et al., 2020)."""

from collections.abc import Iterator, Sequence

from vsbench import Checkpoint, Context, UserError, Video
from vsbench_baselines.entries.sumgan_aae import AaeConfig
from vsbench_baselines.gan.networks import AttentionAutoencoder, Scorer, SumGan
from vsbench_baselines.gan.sumgan_sl import train_gan


def fit(train: Sequence[Video], config: AaeConfig, context: Context) -> Iterator[Checkpoint]:
    if config.recipe != "released":
        raise UserError(f"recipe={config.recipe} only marks stored runs and models, and can't be trained.")
    scorer = Scorer(train[0].features.shape[1], config.width)
    model = SumGan(scorer, AttentionAutoencoder(config.width, config.width))
    return train_gan(model, train, config, context.device)
