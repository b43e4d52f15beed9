"""CSNet (Jung et al., 2019): SUM-GAN with a chunk and stride scorer, and a loss against flat scores."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vsbench import Checkpoint, Context, Video, Weights
from vsbench_baselines.entries.csnet import CsNetConfig
from vsbench_baselines.gan.losses import scorer_update
from vsbench_baselines.gan.networks import Scorer, SumGan, VariationalAutoencoder
from vsbench_baselines.gan.sumgan import decoder_update, discriminator_update
from vsbench_baselines.gan.training import dim_of, train_gan
from vsbench_baselines.scoring import restored

PIECES = 4
GAPS = (1, 2, 4)


class ChunkStrideScorer(Scorer):
    def __init__(self, dim: int, width: int) -> None:
        super().__init__(dim, width)
        self.differences = nn.ModuleList(nn.Linear(dim, 1) for _ in GAPS)
        self.mix = nn.Parameter(torch.zeros(1))

    def view(self, compressed: Tensor, pieces: Sequence[Tensor]) -> Tensor:
        """(steps,) logits in time order. The LSTM reads each piece, a list of steps, on its own."""
        logits = torch.cat([self.outputs(compressed[piece])[:, 0] for piece in pieces if len(piece)])
        return logits[torch.cat(list(pieces)).argsort()]

    def difference(self, features: Tensor) -> Tensor:
        """(steps,): how the features change over the next 1, 2 and 4 steps, as far as the video goes."""
        terms = []
        for gap, layer in zip(GAPS, self.differences, strict=True):
            term = layer((features[gap:] - features[:-gap]).abs())[:, 0]
            terms.append(F.pad(term, (0, len(features) - len(term))))
        return torch.stack(terms).sum(0)

    def logits(self, features: Tensor, compressed: Tensor) -> Tensor:
        steps, difference = torch.arange(len(features), device=features.device), self.difference(features)
        chunks = self.view(compressed, steps.tensor_split(PIECES))
        strides = self.view(compressed, [steps[first::PIECES] for first in range(PIECES)])
        scores = (chunks + difference).sigmoid().lerp((strides + difference).sigmoid(), self.mix.sigmoid())
        return scores.logit(1e-6)


def variance_loss(scores: Tensor) -> Tensor:
    """It is large if the scores are all alike."""
    return 1 / ((scores - scores.median()).square().mean() + 1e-4)


def fit(train: Sequence[Video], config: CsNetConfig, context: Context) -> Iterator[Checkpoint]:
    scorer = ChunkStrideScorer(train[0].dim, config.width)
    model = SumGan(scorer, VariationalAutoencoder(config.width, np.random.default_rng(context.seed)))
    first_update = partial(scorer_update, delta=config.delta, variance=variance_loss)
    losses = first_update, decoder_update, discriminator_update
    return train_gan(model, losses, train, config, context, config.discriminator_skip, config.decay_after)


def load(weights: Weights, config: CsNetConfig, context: Context) -> Checkpoint:
    return restored(ChunkStrideScorer(dim_of(weights), config.width), weights, context)
