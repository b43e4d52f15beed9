"""The second stage: REINFORCE, with the generator's loss as the reward (sections III-C and III-D)."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from vsbench import Checkpoint, Context, Video, Weights
from vsbench.api import Array
from vsbench.compute import dtype_of, load_weights, tensor, weights_of
from vsbench_trsum import windows
from vsbench_trsum.batching import Features, groups
from vsbench_trsum.config import TrSumConfig
from vsbench_trsum.generator import adamw, frozen_generator, input_dim, trained_generator
from vsbench_trsum.model import Summarizer
from vsbench_trsum.reconstruction import losses_of
from vsbench_trsum.windows import NOTHING


def logits_of(model: Summarizer, features: Features, frames: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
    """Groups of rows, with their (rows, length) logits."""
    real = frames != NOTHING
    for rows, length in groups(real.sum(1), frames.shape[1]):
        logits = model(features.inputs(frames[rows, :length]), real[rows, :length].log())
        yield rows, F.pad(logits, (0, frames.shape[1] - length))


def policy_loss(logits: Tensor, real: Tensor, kept: Tensor, advantage: Tensor, config: TrSumConfig) -> Tensor:
    """(windows,) losses whose gradient is that of Eq. 10.

    `logits` and `real` are (windows, length), `kept` is (episodes, windows, length), and `advantage` is
    (episodes, windows).
    """
    steps = real.sum(-1)
    log_probability = (F.logsigmoid(torch.where(kept, logits, -logits)) * real).sum(-1)
    if config.log_probability == "mean":
        log_probability = log_probability / steps
    regulariser = ((logits.sigmoid() * real).sum(-1) / steps - config.delta).abs()  # Eq. 9
    return config.beta * regulariser - (advantage * log_probability).mean(0)  # Eq. 7


def move_baselines(baselines: Tensor, video: Tensor, rewards: Tensor, rate: float) -> Tensor:
    """Eq. 8 for each window of a batch in turn, in closed form."""
    owns = torch.arange(len(baselines), device=video.device)[:, None] == video
    count = owns.sum(1)
    later = count[:, None] - owns.cumsum(1)
    return baselines * (1 - rate) ** count + (rate * (1 - rate) ** later * owns) @ rewards


class SummarizerTrainer:
    def __init__(
        self, videos: Sequence[Video], generator: Weights, loss: float, config: TrSumConfig, context: Context
    ) -> None:
        self.videos, self.config, self.device = videos, config, context.device
        self.rng = np.random.default_rng([context.seed, 2])
        self.features = Features(videos, context)
        self.generator = frozen_generator(generator, config, context)
        self.model = Summarizer(self.features.dim, config)
        load_weights(
            self.model, {name: generator.get(name, own) for name, own in weights_of(self.model).items()}
        )
        self.optimizer = adamw(self.model, config.lr, config, context)
        self.baselines = torch.full((len(videos),), -loss, device=self.device).sigmoid()

    def batches(self) -> list[tuple[Tensor, Tensor, Tensor]]:
        """One epoch's windows, their videos, and the (windows, episodes, length) draws that decide Eq. 3."""
        cut = windows.for_epoch(self.videos, self.config.window, self.rng)
        draws = self.rng.random((len(cut.video), self.config.episodes, self.config.window), np.float32)
        parts = (
            tensor(each, self.device).split(self.config.batch) for each in (cut.frames, cut.video, draws)
        )
        return list(zip(*parts, strict=True))

    def backward(self, frames: Tensor, video: Tensor, draws: Tensor) -> tuple[Tensor, Tensor]:
        """Gather the batch's gradient. Returns each window's mean reconstruction loss and mean reward."""
        real = frames != NOTHING
        parts = list(logits_of(self.model, self.features, frames))
        order = torch.cat([rows for rows, _ in parts]).argsort()
        logits = torch.cat([part for _, part in parts])[order]

        kept = draws.transpose(0, 1) < logits.detach().sigmoid()  # Eq. 3
        shown = torch.where(kept, frames, NOTHING).flatten(0, 1)  # Eq. 4
        losses = losses_of(self.generator, self.features, frames.repeat(len(kept), 1), shown, self.config)
        losses = losses.view(kept.shape).sum(-1) / real.sum(-1)
        rewards = torch.sigmoid(-losses)  # Eq. 5

        advantage = rewards - self.baselines[video]
        self.optimizer.backward(policy_loss(logits, real, kept, advantage, self.config).mean())
        return losses.mean(0), rewards.mean(0)

    def epoch(self) -> dict[str, float]:
        sums = torch.zeros(3, device=self.device)
        for frames, video, draws in self.batches():
            losses, rewards = self.backward(frames, video, draws)
            self.optimizer.step()
            self.baselines = move_baselines(self.baselines, video, rewards, self.config.baseline_rate)
            steps = (frames != NOTHING).sum(1).float()
            sums += torch.stack([losses @ steps, rewards @ steps, steps.sum()])
        loss, reward, count = sums.tolist()
        return {"reconstruction": loss / count, "reward": reward / count}


@torch.no_grad()
def score(model: Summarizer, window: int, context: Context, video: Video) -> Array:
    """Algorithm 2: each step's mean score over the windows that hold it."""
    frames = windows.for_scoring(video.steps, window)
    scores = np.empty(frames.shape)
    for rows, logits in logits_of(model, Features([video], context), tensor(frames, context.device)):
        scores[rows.cpu().numpy()] = logits.sigmoid().cpu().numpy()
    real = frames != NOTHING
    return np.bincount(frames[real], scores[real]) / np.bincount(frames[real])


def fit(train: Sequence[Video], config: TrSumConfig, context: Context) -> Iterator[Checkpoint]:
    trainer = SummarizerTrainer(train, *trained_generator(train, config, context), config, context)
    predict = partial(score, trainer.model, config.window, context)
    yield Checkpoint(predict, weights=trainer.optimizer.weights)
    for _ in range(config.epochs):
        yield Checkpoint(predict, trainer.epoch(), trainer.optimizer.weights)


def load(weights: Weights, config: TrSumConfig, context: Context) -> Checkpoint:
    model = Summarizer(input_dim(weights), config)
    load_weights(model, weights)
    return Checkpoint(partial(score, model.to(context.device, dtype_of(context)), config.window, context))
