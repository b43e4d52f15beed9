"""SUM-GAN (Mahasseni et al., 2017). CSNet trains in the same way."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from vsbench import Checkpoint, Context, Video
from vsbench.compute import tensor
from vsbench.io.errors import warn
from vsbench_baselines.entries.gan_family import SkippingConfig
from vsbench_baselines.gan.losses import length_loss, log_likelihood
from vsbench_baselines.gan.networks import Scorer, SumGan, VariationalAutoencoder
from vsbench_baselines.gan.training import Means, checkpoint, three_updates


def adversarial_pass(model: SumGan, features: Tensor) -> tuple[Tensor, Tensor]:
    """The reconstruction loss, and the discriminator's log-likelihood.

    The discriminator sees the original, its reconstruction, and a reconstruction from unweighted features.
    """
    original, scores = model.score(features)
    rebuilt, _ = model.rebuild(original, torch.stack([scores, torch.ones_like(scores)]))
    reconstruction, logits = model.judge(original, rebuilt)
    return reconstruction[0], log_likelihood(logits)


def train_gan(
    scorer: Scorer,
    train: Sequence[Video],
    config: SkippingConfig,
    context: Context,
    variance_loss: Callable[[Tensor], Tensor] | None = None,
    decay_after: int | None = None,
) -> Iterator[Checkpoint]:
    """The last two arguments are CSNet's: one more loss for the scorer, and an epoch that cuts the rates."""
    if len(train) <= config.discriminator_skip:
        warn(f"The discriminator never trains: discriminator_skip covers all {len(train)} training videos.")
    videos = [tensor(video.features, context.device) for video in train]
    autoencoder = VariationalAutoencoder(config.width, np.random.default_rng(context.seed))
    model = SumGan(scorer, autoencoder).to(context.device)
    encoder, decoder, discriminator = updates = three_updates(model, config.lr, config.discriminator_lr)

    yield checkpoint(scorer)
    for epoch in range(config.epochs):
        if epoch == decay_after:
            for update in updates:
                update.optimizer.param_groups[0]["lr"] /= 10
        means = Means()
        for index, features in enumerate(videos):
            # 1. The scorer and the encoder
            original, scores = model.score(features)
            rebuilt, kl = model.rebuild(original, scores[None])
            reconstruction, _ = model.judge(original, rebuilt)
            terms = {"reconstruction": reconstruction, "kl": kl, "length": length_loss(scores, config.delta)}
            if variance_loss:
                terms["variance"] = variance_loss(scores)
            encoder.minimise(torch.hstack(list(terms.values())).sum())

            # 2. The decoder
            reconstruction, likelihood = adversarial_pass(model, features)
            decoder.minimise(reconstruction + likelihood)
            means.add(**terms, likelihood=likelihood)

            # 3. The discriminator
            if index >= config.discriminator_skip:
                discriminator.minimise(-adversarial_pass(model, features)[1])
        yield checkpoint(scorer, **means.result())


def fit(train: Sequence[Video], config: SkippingConfig, context: Context) -> Iterator[Checkpoint]:
    return train_gan(Scorer(train[0].features.shape[1], config.width), train, config, context)
