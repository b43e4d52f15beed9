"""SUM-GAN-sl (Apostolidis et al., 2019): SUM-GAN with a least-squares adversarial loss."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from vsbench import Checkpoint, Context, Video
from vsbench_baselines.entries.gan_family import GanConfig
from vsbench_baselines.gan.losses import discriminator_loss, generator_loss, scorer_update
from vsbench_baselines.gan.networks import Scorer, SumGan, VariationalAutoencoder
from vsbench_baselines.gan.training import train_gan


def decoder_update(model: SumGan, features: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
    original, scores = model.score(features)
    rebuilt, _ = model.rebuild(original, scores[None])
    reconstruction, logits = model.judge(original, rebuilt)
    generator = generator_loss(logits)
    return reconstruction[0] + generator, {"generator": generator}


def discriminator_update(model: SumGan, features: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
    with torch.no_grad():  # the discriminator takes the reconstruction as given
        original, scores = model.score(features)
        rebuilt, _ = model.rebuild(original, scores[None])
    _, logits = model.judge(model.scorer.compress(features), rebuilt)
    loss = discriminator_loss(logits)
    return loss, {"discriminator": loss}


def fit(train: Sequence[Video], config: GanConfig, context: Context) -> Iterator[Checkpoint]:
    scorer = Scorer(train[0].dim, config.width)
    model = SumGan(scorer, VariationalAutoencoder(config.width, np.random.default_rng(context.seed)))
    losses = partial(scorer_update, delta=config.delta), decoder_update, discriminator_update
    return train_gan(model, losses, train, config, context)
