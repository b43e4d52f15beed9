"""The second stage: REINFORCE, with the generator's loss as the reward (sections III-C and III-D)."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor
from torch.nn import functional as F

from vsbench import Array, Checkpoint, Context, Video, Weights
from vsbench.compute import load_weights, tensor, weights_of
from vsbench_trsum import policy, windows
from vsbench_trsum.batching import Features, groups
from vsbench_trsum.config import TrSumConfig
from vsbench_trsum.generator import adamw, trained_generator
from vsbench_trsum.model import Generator, Summarizer, restored
from vsbench_trsum.projection import projection_in
from vsbench_trsum.reconstruction import losses_of
from vsbench_trsum.trainer import Trainer
from vsbench_trsum.windows import NOTHING

GENERATOR = "_generator."
"""A saved model keeps its generator under this prefix, for `vsbench explain`. Scoring doesn't use it."""


def logits_of(model: Summarizer, features: Features, frames: Tensor) -> Tensor:
    """(windows, length), as `frames` is."""
    real, rows, parts = frames != NOTHING, [], []
    for group, length in groups(real.sum(1), frames.shape[1]):
        logits = model(features.inputs(frames[group, :length]), real[group, :length])
        rows.append(group)
        parts.append(F.pad(logits, (0, frames.shape[1] - length)))
    return torch.cat(parts).index_select(0, torch.cat(rows).argsort())


class SummarizerTrainer(Trainer):
    def __init__(
        self, videos: Sequence[Video], generator: Weights, loss: float, config: TrSumConfig, context: Context
    ) -> None:
        super().__init__(videos, config, context, stage=2, projection=projection_in(generator))
        self.config = config
        self.generator_weights = {
            GENERATOR + name: generator[name] for name in generator.keys() - self.projection.keys()
        }
        self.generator = restored(Generator, generator, config, context)
        self.model = Summarizer(self.features.dim, config)
        random = config.scoring_start == "random"
        start = {name: generator.get(name, own * random) for name, own in weights_of(self.model).items()}
        load_weights(self.model, start)
        self.optimizer = adamw(self.model, config.lr, config, context)
        self.baselines = torch.full((len(videos),), -loss, device=self.device).sigmoid()

    def batches(self) -> list[tuple[Tensor, Tensor, Tensor]]:
        """One epoch's windows, their videos, and the (windows, episodes, length) draws that decide Eq. 3."""
        self.start_epoch()
        cut = windows.for_epoch(self.videos, self.config.window, self.rng, self.config.dilated)
        draws = self.rng.random((len(cut.video), self.config.episodes, self.config.window), np.float32)
        parts = (
            tensor(each, self.device).split(self.config.batch)
            for each in (cut.frames, self.chosen[cut.video], draws)
        )
        return list(zip(*parts, strict=True))

    def backward(self, frames: Tensor, video: Tensor, draws: Tensor) -> tuple[Tensor, Tensor]:
        """Gather the batch's gradient. Returns each window's mean reconstruction loss and mean reward."""
        real = frames != NOTHING
        logits = policy.policy_logits(logits_of(self.model, self.features, frames), real, self.config)

        kept = draws.transpose(0, 1) < logits.detach().sigmoid()  # Eq. 3
        shown = torch.where(kept, frames, NOTHING).flatten(0, 1)  # Eq. 4
        losses = losses_of(self.generator, self.features, frames.repeat(len(kept), 1), shown, self.config)
        losses = losses.view(kept.shape)
        rewards = torch.sigmoid(-policy.nearby_mean(losses, real, self.config.reach))  # Eq. 5

        advantage = policy.advantages(rewards, real, self.baselines[video], self.config)
        self.optimizer.backward(policy.policy_loss(logits, real, kept, advantage, self.config).mean())
        return policy.window_mean(losses, real).mean(0), policy.window_mean(rewards, real).mean(0)

    def epoch(self) -> dict[str, float]:
        sums = torch.zeros(3, device=self.device)
        for frames, video, draws in self.batches():
            losses, rewards = self.backward(frames, video, draws)
            self.optimizer.step()
            self.baselines = policy.move_baselines(self.baselines, video, rewards, self.config.baseline_rate)
            steps = (frames != NOTHING).sum(1).float()
            sums += torch.stack([losses @ steps, rewards @ steps, steps.sum()])
        loss, reward, count = sums.tolist()
        return {"reconstruction": loss / count, "reward": reward / count}

    def weights(self) -> Weights:
        return {**self.optimizer.weights(), **self.projection, **self.generator_weights}


@torch.no_grad()
def score(
    model: Summarizer, projection: Weights, config: TrSumConfig, context: Context, video: Video
) -> Array:
    """Algorithm 2: each step's mean over the windows that hold it."""
    frames = windows.for_scoring(video.steps, config.window)
    real, on_device = frames != NOTHING, tensor(frames, context.device)
    logits = logits_of(model, Features([video], projection, context), on_device)

    def by_step(values: Tensor) -> Array:
        return np.bincount(frames[real], values.cpu().numpy()[real]) / np.bincount(frames[real])

    if not config.spread:
        return by_step(policy.policy_logits(logits, on_device != NOTHING, config).sigmoid())
    # How far apart the logits have grown says how long training was, and nothing about this video.
    mean = by_step(logits)
    standard = (mean - mean.mean()) / (mean.std() or 1)
    return np.asarray(expit(policy.logit(config.delta) + config.spread * standard))


def fit(train: Sequence[Video], config: TrSumConfig, context: Context) -> Iterator[Checkpoint]:
    trainer = SummarizerTrainer(train, *trained_generator(train, config, context), config, context)
    predict = partial(score, trainer.model, trainer.projection, config, context)
    yield Checkpoint(predict, weights=trainer.weights)
    for _ in range(config.epochs):
        yield Checkpoint(predict, trainer.epoch(), trainer.weights)


def load(weights: Weights, config: TrSumConfig, context: Context) -> Checkpoint:
    model = restored(Summarizer, weights, config, context)
    return Checkpoint(partial(score, model, projection_in(weights), config, context))
