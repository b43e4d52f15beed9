"""SUM-GAN (Mahasseni et al., 2017): frames matter if an autoencoder can rebuild the video from them."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from vsbench import Checkpoint, Context, Video
from vsbench_baselines.entries.gan_family import SkippingConfig
from vsbench_baselines.gan.losses import log_likelihood, scorer_update
from vsbench_baselines.gan.networks import Scorer, SumGan, VariationalAutoencoder
from vsbench_baselines.gan.training import train_gan


def adversarial_pass(model: SumGan, features: Tensor) -> tuple[Tensor, Tensor]:
    """The reconstruction loss, and the discriminator's log-likelihood.

    The discriminator sees the original, its reconstruction, and a reconstruction from unweighted features.
    """
    original, scores = model.score(features)
    rebuilt, _ = model.rebuild(original, torch.stack([scores, torch.ones_like(scores)]))
    reconstruction, logits = model.judge(original, rebuilt)
    return reconstruction[0], log_likelihood(logits)


def decoder_update(model: SumGan, features: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
    reconstruction, likelihood = adversarial_pass(model, features)
    return reconstruction + likelihood, {"likelihood": likelihood}


def discriminator_update(model: SumGan, features: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
    _, likelihood = adversarial_pass(model, features)
    return -likelihood, {}


def fit(train: Sequence[Video], config: SkippingConfig, context: Context) -> Iterator[Checkpoint]:
    scorer = Scorer(train[0].dim, config.width)
    model = SumGan(scorer, VariationalAutoencoder(config.width, np.random.default_rng(context.seed)))
    losses = partial(scorer_update, delta=config.delta), decoder_update, discriminator_update
    return train_gan(model, losses, train, config, context, config.discriminator_skip)
