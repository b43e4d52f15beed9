"""RS-SUM in the plain form: float32, a token for every step, and a whole pass for every masked group.

It takes the real one's weights, windows and draws, so the tests can hold that to the same figures.
"""

from collections import defaultdict

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vsbench import Array, Video
from vsbench_trsum.rssum import scoring, training, windows
from vsbench_trsum.rssum.config import RsSumConfig
from vsbench_trsum.rssum.model import Generator, ReformerLayer


def reformer(layer: ReformerLayer, x: Tensor, padding: Tensor) -> Tensor:
    shared, value = (
        each(layer.norm1(x)).unflatten(2, (layer.heads, -1)).transpose(1, 2)
        for each in (layer.query_key, layer.value)
    )
    bias = -1e9 * padding[:, None, None] - 5e4 * torch.eye(x.shape[1])
    attended = F.scaled_dot_product_attention(shared, F.normalize(shared, dim=3), value, bias)
    a = x + layer.out(attended.transpose(1, 2).flatten(2))
    b = x + layer.linear2(F.gelu(layer.linear1(layer.norm2(a))))
    return (a + b) / 2


def step_losses(model: Generator, shown: Tensor, targets: Tensor, padding: Tensor) -> Tensor:
    x = model.encoder.project(shown)
    for layer in model.encoder.layers:
        if isinstance(layer, ReformerLayer):
            x = reformer(layer, x, padding)
        else:
            x = nn.TransformerEncoderLayer.forward(layer, x, src_key_padding_mask=padding)
    rebuilt = model.restore(x)
    return (rebuilt - targets).abs().mean(2) + 1 - F.cosine_similarity(rebuilt, targets, dim=2)


def loss(model: Generator, features: Tensor, frames: Array, shown: Array, in_run: Array) -> Tensor:
    return step_losses(model, features[shown], features[frames], torch.tensor(frames < 0))[in_run].mean()


def epoch(trainer: training.Trainer, optimizer: torch.optim.Optimizer) -> None:
    for batch in trainer.batches():
        optimizer.zero_grad()
        loss(trainer.model, trainer.targets, *batch).backward()
        nn.utils.clip_grad_norm_(trainer.model.parameters(), 5.0)
        optimizer.step()


@torch.no_grad()
def score(model: Generator, config: RsSumConfig, seed: int, video: Video) -> Array:
    rng, credits = np.random.default_rng([seed, video.steps]), defaultdict(list)
    for window in windows.for_scoring(video.steps, config.window):
        steps = window[window >= 0]
        groups, rows = scoring.hidden_groups(len(steps), config, rng), torch.tensor(video.features[steps])
        hidden = torch.zeros(len(groups), len(steps), dtype=torch.bool).scatter(1, torch.tensor(groups), True)
        losses = step_losses(model, rows * ~hidden[..., None], rows, torch.zeros_like(hidden))
        for own, masked in zip(losses, hidden, strict=True):
            credit = own[masked].mean().item()
            for step in steps[~masked.numpy()]:
                credits[step].append(credit)
    return 1 / (1 + np.exp([np.mean(credits[step]) for step in range(video.steps)]))
