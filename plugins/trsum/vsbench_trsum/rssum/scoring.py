"""A step matters if the other steps of its windows are rebuilt well while it is visible."""

import math
from functools import partial

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor
from torch.nn import functional as F

from vsbench import Array, Checkpoint, Context, Video, Weights
from vsbench.compute import autocast, load_weights, tensor
from vsbench.signals import unit_range
from vsbench_trsum.rssum import windows
from vsbench_trsum.rssum.config import RsSumConfig
from vsbench_trsum.rssum.model import Generator
from vsbench_trsum.shared.encoder import input_dim
from vsbench_trsum.shared.losses import frame_losses
from vsbench_trsum.windows import NOTHING

PASSES_AT_ONCE = 600
TARGETS_AT_ONCE = 1024
"""Few enough for the loss to stay in the cache."""


def hidden_groups(steps: int, config: RsSumConfig, rng: np.random.Generator) -> Array:
    """(passes, size) the positions that each pass masks. Each shuffle is cut into as many groups as fit."""
    size = math.ceil(round(config.pass_ratio * steps, 6)) or 1
    shuffles = rng.permuted(np.tile(np.arange(steps), (config.passes, 1)), axis=1)
    return shuffles[:, : steps // size * size].reshape(-1, size)


def pass_losses(generator: Generator, window: Tensor, hidden: Tensor, config: RsSumConfig) -> Tensor:
    """(passes,) the mean loss on the hidden steps, for a (steps, dim) window."""
    size = hidden.shape[1]
    tokens = F.pad(window, (0, 0, 1, 0))[None]
    counts = F.pad(window.new_ones(len(hidden), len(window)).scatter_(1, hidden, 0), (1, 0), value=size)
    if config.layers == 1:  # keys and values then don't depend on what is hidden, so all passes share them
        rebuilt = generator(tokens, counts[None], 1).transpose(0, 1)
    else:
        rebuilt = torch.cat(
            [generator(tokens.expand(len(part), -1, -1), part[:, None], 1) for part in counts.split(16)]
        )
    parts = zip(*(each.split(math.ceil(TARGETS_AT_ONCE / size)) for each in (rebuilt, hidden)), strict=True)
    steps = window.new_full((1,), size)
    return torch.cat([frame_losses(y, F.embedding(at, window), steps, config).mean(1) for y, at in parts])


@torch.no_grad()
def score(generator: Generator, config: RsSumConfig, context: Context, video: Video) -> Array:
    """(steps,) sigmoid(-mean loss of the passes that saw each step)."""
    rng, features = np.random.default_rng([context.seed, video.steps]), video.features
    credit, seen = np.zeros((2, video.steps))
    for window in windows.for_scoring(video.steps, config.window):
        steps = window[window != NOTHING]
        hidden, rows = hidden_groups(len(steps), config, rng), tensor(features[steps], context.device)
        parts = tensor(hidden, context.device).split(PASSES_AT_ONCE)
        with autocast(context):
            losses = torch.cat([pass_losses(generator, rows, part, config) for part in parts]).cpu().numpy()
        unseen = partial(np.bincount, hidden.ravel(), minlength=len(steps))
        credit[steps] += losses.sum(dtype=np.float64) - unseen(weights=losses.repeat(hidden.shape[1]))
        seen[steps] += len(hidden) - unseen()
    usual = credit.sum() / max(seen.sum(), 1)
    scores = expit(-np.where(seen > 0, credit / np.maximum(seen, 1), usual))
    return unit_range(scores) if config.scaling == "min-max" else np.asarray(scores)


def load(weights: Weights, config: RsSumConfig, context: Context) -> Checkpoint:
    generator = Generator(input_dim(weights), config)
    load_weights(generator, weights)
    generator.to(context.device)
    return Checkpoint(partial(score, generator, config, context), weights=lambda: weights)
