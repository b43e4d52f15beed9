"""The generator learns to rebuild the steps in masked runs. There is no second stage."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from vsbench import Array, Checkpoint, Context, Video, Weights
from vsbench.compute import dtype_of, tensor
from vsbench_trsum import masking
from vsbench_trsum.rssum import windows
from vsbench_trsum.rssum.config import RsSumConfig, TrainingConfig
from vsbench_trsum.rssum.model import Generator
from vsbench_trsum.rssum.scoring import load
from vsbench_trsum.shared.losses import frame_losses
from vsbench_trsum.shared.optimizer import adamw, learning_rate
from vsbench_trsum.windows import NOTHING

CPU_WINDOWS = 32
"""Windows per pass: enough for full-rate products, and few enough to stay in the cache."""
STEP = 8
"""Token counts are rounded up to this, as few distinct shapes keep the compiled kernels in their cache."""


def tokens_of(frames: Array, shown: Array, in_run: Array) -> tuple[Array, Array, Array]:
    """Orders each window as the mask token, then what is shown in runs, then what is shown outside them.

    Only the first two kinds then need rebuilding. Returns the (windows, tokens) frames, how many steps each
    token stands for, and each position's token, which is (windows, length) as the arguments are.
    """
    visible = shown != NOTHING
    order = np.argsort(np.where(visible, ~in_run, 2), axis=1, kind="stable")
    tokens = np.pad(np.take_along_axis(shown, order, 1), ((0, 0), (1, 0)), constant_values=NOTHING)
    counts = (tokens != NOTHING).astype(np.float32)
    counts[:, 0] = (~visible & (frames != NOTHING)).sum(1)
    return tokens, counts, np.where(visible, order.argsort(1) + 1, 0)


class Trainer:
    def __init__(self, videos: Sequence[Video], config: TrainingConfig, context: Context) -> None:
        self.steps, self.config, self.device = [video.steps for video in videos], config, context.device
        self.rng = np.random.default_rng([context.seed, 1])
        self.shots = np.concatenate([*(video.shot_of_step for video in videos), [NOTHING]])
        # The videos end to end, then the row of zeros that NOTHING indexes.
        rows = tensor(np.concatenate([video.features for video in videos]), self.device)
        self.targets = F.pad(rows, (0, 0, 0, 1))
        self.inputs = self.targets.to(dtype_of(context))
        self.model = Generator(rows.shape[1], config)
        self.optimizer = adamw(self.model, config.generator_lr, config, context)

    def batches(self) -> Iterator[tuple[Array, Array, Array]]:
        """One epoch's (windows, length) frames, what the generator is shown, and which steps are in runs."""
        config, cuts = self.config, []
        for steps, end in zip(self.steps, np.cumsum(self.steps), strict=True):
            cut = windows.for_training(steps, config.window, self.rng)
            cuts.append(np.where(cut == NOTHING, NOTHING, cut + end - steps))
        frames = self.rng.permutation(np.concatenate(cuts))
        draw = windows.runs if config.masking == "fixed" else masking.candidates
        runs = draw(self.shots[frames], config, self.rng)
        shown = masking.corrupt(frames, runs, self.rng)
        for first in range(0, len(frames), config.generator_batch):
            batch = slice(first, first + config.generator_batch)
            yield frames[batch], shown[batch], runs[batch] != NOTHING

    def summed_loss(self, frames: Array, shown: Array, in_run: Array) -> Tensor:
        """Of the steps in runs."""
        tokens, counts, token_of = tokens_of(frames, shown, in_run)
        asked, keys = (
            min((each.max() // STEP + 1) * STEP, tokens.shape[1]) for each in (token_of[in_run], token_of)
        )
        window, put = np.nonzero(in_run)[0], partial(tensor, device=self.device)
        inputs = F.embedding(put(tokens[:, :keys] % len(self.inputs)), self.inputs)
        rebuilt = self.model(inputs, put(counts[:, None, :keys]), asked).flatten(0, 1).float()
        rebuilt = rebuilt.index_select(0, put(window * asked + token_of[in_run]))
        targets = self.targets.index_select(0, put(frames[in_run]))
        return frame_losses(rebuilt[:, None], targets[:, None], put(in_run.sum(1)[window]), self.config).sum()

    def backward(self, frames: Array, shown: Array, in_run: Array) -> Tensor:
        """Gather the gradient of the batch's loss, and return that loss."""
        total = torch.zeros((), device=self.device)
        # Windows with as many steps to rebuild go together, so that little work goes on padding.
        order = (in_run & (shown != NOTHING)).sum(1).argsort(kind="stable")
        size = CPU_WINDOWS if self.device == "cpu" else len(order)
        for rows in np.split(order, range(size, len(order), size)):
            loss = self.summed_loss(frames[rows], shown[rows], in_run[rows]) / int(in_run.sum())
            self.optimizer.backward(loss)
            total += loss.detach()
        return total

    def epoch(self, number: int) -> float:
        """Train for one epoch, counted from 1, and return its batches' mean loss."""
        losses = []
        for batch in self.batches():
            losses.append(self.backward(*batch))
            self.optimizer.step(learning_rate(number, self.config))
        return torch.stack(losses).mean().item()


def fit(train: Sequence[Video], config: RsSumConfig, context: Context) -> Iterator[Checkpoint]:
    trainer = Trainer(train, config, context)
    yield load(trainer.optimizer.weights(), config, context)

    def trained() -> Weights:
        for epoch in range(1, config.generator_epochs + 1):
            context.log("generator", epoch, config.generator_epochs, loss=trainer.epoch(epoch))
        return trainer.optimizer.weights()

    # Runs that differ only in how they score share one training.
    own = {field.name: getattr(config, field.name) for field in fields(TrainingConfig)}
    yield load(context.cached("generator", own, trained), config, context)
