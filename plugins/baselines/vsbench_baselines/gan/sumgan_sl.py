"""SUM-GAN-sl (Apostolidis et al., 2019) and SUM-GAN-AAE (2020), which differ only in their autoencoder."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from vsbench import Checkpoint, Context, Video
from vsbench.compute import tensor
from vsbench_baselines.entries.gan_family import GanConfig
from vsbench_baselines.gan.losses import discriminator_loss, generator_loss, length_loss
from vsbench_baselines.gan.networks import Scorer, SumGan, VariationalAutoencoder
from vsbench_baselines.gan.training import Means, checkpoint, three_updates


def train_gan(model: SumGan, train: Sequence[Video], config: GanConfig, device: str) -> Iterator[Checkpoint]:
    videos = [tensor(video.features, device) for video in train]
    encoder, decoder, discriminator = three_updates(model.to(device), config.lr, config.discriminator_lr)

    yield checkpoint(model.scorer)
    for _ in range(config.epochs):
        means = Means()
        for features in videos:
            # 1. The scorer and the encoder
            original, scores = model.score(features)
            rebuilt, kl = model.rebuild(original, scores[None])
            reconstruction, _ = model.judge(original, rebuilt)
            length = length_loss(scores, config.delta)
            encoder.minimise(reconstruction + kl + length)
            means.add(reconstruction=reconstruction, kl=kl, length=length)

            # 2. The decoder
            original, scores = model.score(features)
            rebuilt, _ = model.rebuild(original, scores[None])
            reconstruction, logits = model.judge(original, rebuilt)
            generator = generator_loss(logits)
            decoder.minimise(reconstruction + generator)

            # 3. The discriminator, which takes the reconstruction as given
            original = model.scorer.compress(features)
            with torch.no_grad():
                scores = model.scorer.logits(features, original).sigmoid()
                rebuilt, _ = model.rebuild(original, scores[None])
            loss = discriminator_loss(model.judge(original, rebuilt)[1])
            discriminator.minimise(loss)
            means.add(generator=generator, discriminator=loss)
        yield checkpoint(model.scorer, **means.result())


def fit(train: Sequence[Video], config: GanConfig, context: Context) -> Iterator[Checkpoint]:
    scorer = Scorer(train[0].features.shape[1], config.width)
    model = SumGan(scorer, VariationalAutoencoder(config.width, np.random.default_rng(context.seed)))
    return train_gan(model, train, config, context.device)
