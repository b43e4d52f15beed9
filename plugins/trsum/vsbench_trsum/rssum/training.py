"""The generator learns to rebuild the steps in masked runs. There is no second stage."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from vsbench import Array, Checkpoint, Context, Video, Weights
from vsbench.compute import autocast, tensor, weights_of
from vsbench_trsum import masking
from vsbench_trsum.rssum import windows
from vsbench_trsum.rssum.config import RsSumConfig, TrainingConfig
from vsbench_trsum.rssum.model import Generator
from vsbench_trsum.rssum.scoring import load
from vsbench_trsum.shared.losses import frame_losses
from vsbench_trsum.shared.schedule import learning_rate
from vsbench_trsum.windows import NOTHING

CPU_WINDOWS = 32
"""Windows per pass: enough for full-rate products, and few enough to stay in the cache."""
STEP = 8
"""Token counts are rounded up to this, as few distinct shapes keep the compiled kernels in their cache."""


class Window(NamedTuple):
    video: Video
    steps: Array
    """The video's steps that it holds, with no padding."""


class Masked(NamedTuple):
    windows: Sequence[Window]
    shown: Array
    """(windows, length) the position whose step is shown at each."""
    in_run: Array
    """(windows, length) whether each position lies in a run."""


def shuffled_windows(train: Sequence[Video], length: int, rng: np.random.Generator) -> list[Window]:
    """One epoch's windows. They hold no features, which are read only when their batch comes."""
    cuts = [
        Window(video, steps[steps != NOTHING])
        for video in train
        for steps in windows.for_training(video.steps, length, rng)
    ]
    return [cuts[index] for index in rng.permutation(len(cuts))]


def corrupt(batch: Sequence[Window], config: TrainingConfig, rng: np.random.Generator) -> Masked:
    shots = np.full((len(batch), config.window), NOTHING)
    for row, (video, steps) in zip(shots, batch, strict=True):
        row[: len(steps)] = video.shot_of_step[steps]
    runs = (windows.runs if config.masking == "fixed" else masking.candidates)(shots, config, rng)
    positions = np.where(shots == NOTHING, NOTHING, np.arange(config.window))
    return Masked(batch, masking.corrupt(positions, runs, rng), runs != NOTHING)


def tokens_of(shown: Array, in_run: Array) -> tuple[Array, Array, Array]:
    """Orders each window as the mask token, then what is shown in runs, then what is shown outside them.

    Only the first two kinds then need rebuilding. Returns the (windows, tokens) positions, how many steps
    each token stands for, and each position's token, which is (windows, length) as the arguments are.
    """
    visible = shown != NOTHING
    order = np.argsort(np.where(visible, ~in_run, 2), axis=1, kind="stable")
    tokens = np.pad(np.take_along_axis(shown, order, 1), ((0, 0), (1, 0)), constant_values=NOTHING)
    counts = (tokens != NOTHING).astype(np.float32)
    counts[:, 0] = (~visible & in_run).sum(1)
    return tokens, counts, np.where(visible, order.argsort(1) + 1, 0)


def summed_loss(model: Generator, masked: Masked, config: TrainingConfig, context: Context) -> Tensor:
    """The loss of the steps in runs."""
    batch, shown, in_run = masked
    # Each window ends in a row of zeros, which NOTHING (-1) indexes.
    features = np.zeros((len(batch), config.window + 1, batch[0].video.dim), np.float32)
    for rows, (video, steps) in zip(features, batch, strict=True):
        rows[: len(steps)] = video.features[steps]

    tokens, counts, token_of = tokens_of(shown, in_run)
    asked, keys = (
        min((each.max() // STEP + 1) * STEP, tokens.shape[1]) for each in (token_of[in_run], token_of)
    )
    put, (window, position) = partial(tensor, device=context.device), np.nonzero(in_run)
    inputs = features[np.arange(len(batch))[:, None], tokens[:, :keys]]
    with autocast(context):
        rebuilt = model(put(inputs), put(counts[:, None, :keys]), asked)
    rebuilt = rebuilt.flatten(0, 1).float().index_select(0, put(window * asked + token_of[in_run]))
    targets = put(features[window, position])
    return frame_losses(rebuilt[:, None], targets[:, None], put(in_run.sum(1)[window]), config).sum()


def backward(model: Generator, masked: Masked, config: TrainingConfig, context: Context) -> Tensor:
    """Gather the gradient of the batch's mean loss, a few windows at a time, and return that loss."""
    (batch, shown, in_run), total = masked, torch.zeros((), device=context.device)
    # Windows with as many steps to rebuild go together, so that little work goes on padding.
    order = (in_run & (shown != NOTHING)).sum(1).argsort(kind="stable")
    size = CPU_WINDOWS if context.device == "cpu" else len(order)
    for rows in np.split(order, range(size, len(order), size)):
        part = Masked([batch[row] for row in rows], shown[rows], in_run[rows])
        loss = summed_loss(model, part, config, context) / int(in_run.sum())
        loss.backward()
        total += loss.detach()
    return total


def train_generator(
    model: Generator, train: Sequence[Video], config: TrainingConfig, context: Context
) -> Weights:
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=config.weight_decay, fused=True)
    rng = np.random.default_rng([context.seed, 1])
    for epoch in range(1, config.generator_epochs + 1):
        optimizer.param_groups[0]["lr"] = learning_rate(epoch, config)
        cuts, losses = shuffled_windows(train, config.window, rng), []
        for first in range(0, len(cuts), config.generator_batch):
            batch = cuts[first : first + config.generator_batch]
            optimizer.zero_grad()
            losses.append(backward(model, corrupt(batch, config, rng), config, context))
            nn.utils.clip_grad_norm_(model.parameters(), config.clip)
            optimizer.step()
        context.log("generator", epoch, config.generator_epochs, loss=torch.stack(losses).mean().item())
    return weights_of(model)


def fit(train: Sequence[Video], config: RsSumConfig, context: Context) -> Iterator[Checkpoint]:
    model = Generator(train[0].dim, config).to(context.device)
    yield load(weights_of(model), config, context)

    # Runs that differ only in how they score share one training.
    own = {field.name: getattr(config, field.name) for field in fields(TrainingConfig)}
    trained = context.cached("generator", own, partial(train_generator, model, train, config, context))
    yield load(trained, config, context)
