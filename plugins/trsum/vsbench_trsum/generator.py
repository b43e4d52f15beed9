"""The first stage: the generator learns to fill in masked frames (section III-B)."""

from collections.abc import Sequence
from dataclasses import fields
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from vsbench import Context, Video, Weights
from vsbench.compute import MasterOptimizer, dtype_of, tensor
from vsbench_trsum import masking, windows
from vsbench_trsum.config import GeneratorConfig
from vsbench_trsum.model import Generator
from vsbench_trsum.reconstruction import reconstruct
from vsbench_trsum.shared.schedule import learning_rate
from vsbench_trsum.trainer import Trainer
from vsbench_trsum.windows import NOTHING


def adamw(model: nn.Module, lr: float, config: GeneratorConfig, context: Context) -> MasterOptimizer:
    make = partial(torch.optim.AdamW, lr=lr, weight_decay=config.weight_decay, fused=True)
    return MasterOptimizer(model.to(context.device), dtype_of(context), make, config.clip)


class GeneratorTrainer(Trainer):
    def __init__(self, videos: Sequence[Video], config: GeneratorConfig, context: Context) -> None:
        super().__init__(videos, config, context, stage=1)
        self.config = config
        self.model = Generator(self.features.dim, config)
        self.optimizer = adamw(self.model, config.generator_lr, config, context)

    def batches(self) -> list[tuple[Tensor, Tensor]]:
        """One epoch's windows, each batch with what the generator is shown of it."""
        self.start_epoch()
        shots = np.concatenate([*(video.shot_of_step for video in self.videos), [NOTHING]])
        frames = windows.for_epoch(self.videos, self.config.window, self.rng).frames
        shown = masking.corrupt(frames, masking.candidates(shots[frames], self.config, self.rng), self.rng)
        parts = (tensor(each, self.device).split(self.config.generator_batch) for each in (frames, shown))
        return list(zip(*parts, strict=True))

    def backward(self, frames: Tensor, shown: Tensor) -> Tensor:
        """Gather the gradient of the batch's mean loss, and return its summed loss."""
        total, count = torch.zeros((), device=self.device), (frames != NOTHING).sum()
        for _, losses in reconstruct(self.model, self.features, frames, shown, self.config):
            self.optimizer.backward(losses.sum() / count)
            total += losses.detach().sum()
        return total

    def epoch(self, number: int) -> float:
        """Train for one epoch, counted from 0, and return its mean loss."""
        batches, total = self.batches(), torch.zeros((), device=self.device)
        for index, batch in enumerate(batches):
            total += self.backward(*batch)
            self.optimizer.step(learning_rate(number + (index + 0.5) / len(batches), self.config))
        return total.item() / (2 * sum(video.steps for video in self.videos))

    def weights(self) -> Weights:
        return {**self.optimizer.weights(), **self.projection}


def trained_generator(
    videos: Sequence[Video], config: GeneratorConfig, context: Context
) -> tuple[Weights, float]:
    """The generator's weights and last loss. Runs that differ only in later settings share them."""

    def train() -> Weights:
        trainer = GeneratorTrainer(videos, config, context)
        for epoch in range(config.generator_epochs):
            loss = trainer.epoch(epoch)
            context.log("generator", epoch + 1, config.generator_epochs, loss=loss)
        return {**trainer.weights(), "loss": np.array(loss)}

    own = {field.name: getattr(config, field.name) for field in fields(GeneratorConfig)}
    weights = dict(context.cached("generator", own, train))
    return weights, float(weights.pop("loss"))
