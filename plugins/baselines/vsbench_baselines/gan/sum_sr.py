"""SUM-SR (Li et al., 2024): a selector and a reconstructor that train in turns, with no discriminator."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vsbench import Array, Checkpoint, Context, Video, Weights, knapsack
from vsbench.compute import load_weights, tensor, weights_of
from vsbench.signals import unit_range
from vsbench_baselines.entries.sum_sr import SumSrConfig
from vsbench_baselines.gan.losses import length_loss
from vsbench_baselines.gan.networks import AttentionAutoencoder, Scorer
from vsbench_baselines.gan.training import Means, adam, dim_of, minimise
from vsbench_baselines.scoring import checkpoint, restored

TEMPERATURE = 0.5
FIRST_CANDIDATE = 6
"""The first selector epoch that can be kept."""


class Selector(Scorer):
    def __init__(self, dim: int, width: int) -> None:
        super().__init__(dim, width, outputs=2)

    def logits(self, features: Tensor, compressed: Tensor) -> Tensor:
        # The first entry of a softmax over two is the sigmoid of their difference.
        keep, drop = self.outputs(compressed).unbind(1)
        return (keep - drop) / TEMPERATURE


class Reconstructor(nn.Module):
    def __init__(self, dim: int, width: int) -> None:
        super().__init__()
        self.autoencoder = AttentionAutoencoder(dim, width)
        self.out = nn.Linear(width, dim)

    def error(self, features: Tensor, weights: Tensor) -> Tensor:
        """The mean squared error of rebuilding (steps, dim) features from their product with (steps,)."""
        decoded, _ = self.autoencoder((features * weights[:, None])[None])
        return F.mse_loss(self.out(decoded.squeeze(0)), features)


def random_steps(steps: int, budget: float, rng: np.random.Generator) -> Array:
    """(steps,) of 0 and 1, with at least one 1."""
    return (rng.permutation(steps) < max(1, int(budget * steps))).astype(np.float32)


def summary_steps(video: Video, scores: Array, budget: float) -> Array:
    """(steps,), with 1 in the shots that a knapsack picks by their steps' mean score."""
    sums, counts = (np.bincount(video.shot_of_step, each, len(video.shots)) for each in (scores, None))
    means = sums / np.maximum(counts, 1)
    chosen = knapsack(means[None], video.shot_lengths, int(budget * video.n_frames))[0]
    return np.asarray(chosen[video.shot_of_step], np.float32)


class SelectorEpoch(NamedTuple):
    epoch: int
    summary_error: float
    length: float


def best_epoch(epochs: Sequence[SelectorEpoch], candidates: Sequence[SelectorEpoch]) -> SelectorEpoch:
    """The released rule, sign included: the greatest summary error less length loss.

    Each of the two is scaled to 0..1 over all the epochs.
    """
    _, errors, lengths = np.array(epochs).T
    merit = dict(zip(epochs, unit_range(errors) - unit_range(lengths), strict=True))
    return max(candidates, key=lambda each: merit[each])


def without_beaten(candidates: dict[SelectorEpoch, Weights]) -> dict[SelectorEpoch, Weights]:
    """Saves memory: an epoch that is worse than another on both counts loses, whatever the scaling."""
    return {
        one: weights
        for one, weights in candidates.items()
        if not any(
            other.summary_error > one.summary_error and other.length < one.length for other in candidates
        )
    }


def fit(train: Sequence[Video], config: SumSrConfig, context: Context) -> Iterator[Checkpoint]:
    dim, rng = train[0].dim, np.random.default_rng(context.seed)
    selector, reconstructor = Selector(dim, config.width), Reconstructor(dim, config.width)
    model = nn.ModuleList([selector, reconstructor]).to(context.device)

    def train_reconstructor(stage: str) -> None:
        """It learns to rebuild a video from a few random steps. The epoch with the least error is kept."""
        optimizer = adam(config.lr, reconstructor)
        least, kept = np.inf, weights_of(reconstructor)
        for epoch in range(1, config.reconstructor_epochs + 1):
            means = Means()
            for video in train:
                features = tensor(video.features, context.device)
                shown = tensor(random_steps(len(features), config.budget, rng), context.device)
                error = reconstructor.error(features, shown)
                minimise(error, optimizer, model)
                means.add(error=error)
            stats = means.result()
            context.log(stage, epoch, config.reconstructor_epochs, **stats)
            if stats["error"] < least:
                least, kept = stats["error"], weights_of(reconstructor)
        load_weights(reconstructor, kept)

    @torch.no_grad()
    def measure() -> dict[str, float]:
        means = Means()
        for video in train:
            features = tensor(video.features, context.device)
            scores = selector(features).sigmoid()
            shown = tensor(summary_steps(video, scores.cpu().numpy(), config.budget), context.device)
            error = reconstructor.error(features, shown)
            means.add(summary_error=error, length=length_loss(scores, config.delta))
        return means.result()

    def train_selector(stage: str) -> SelectorEpoch:
        """It learns weights from which the fixed reconstructor can rebuild a video."""
        optimizer = adam(config.lr, selector)
        epochs, candidates = [], dict[SelectorEpoch, Weights]()
        for epoch in range(1, config.epochs + 1):
            means = Means()
            for video in train:
                features = tensor(video.features, context.device)
                scores = selector(features).sigmoid()
                error = reconstructor.error(features, scores)
                minimise(error + length_loss(scores, config.delta), optimizer, model)
                means.add(error=error)
            measured = measure()
            context.log(stage, epoch, config.epochs, **means.result(), **measured)
            epochs.append(SelectorEpoch(epoch, **measured))
            if epoch >= min(FIRST_CANDIDATE, config.epochs):
                candidates = without_beaten(candidates | {epochs[-1]: weights_of(selector)})
        best = best_epoch(epochs, list(candidates))
        load_weights(selector, candidates[best])
        return best

    yield checkpoint(selector, context)
    for number in range(1, config.rounds + 1):
        train_reconstructor(f"reconstructor {number}")
        kept = train_selector(f"selector {number}")
        yield checkpoint(selector, context, **kept._asdict())


def load(weights: Weights, config: SumSrConfig, context: Context) -> Checkpoint:
    return restored(Selector(dim_of(weights), config.width), weights, context)
