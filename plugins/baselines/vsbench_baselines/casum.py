"""CA-SUM (Apostolidis et al., 2022)."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vsbench import Checkpoint, Context, Video, Weights
from vsbench.compute import dtype_of, tensor
from vsbench_baselines.config import CaSumConfig
from vsbench_baselines.scoring import adam, head_logits, restored, score


def concentrate(logits: Tensor, similarity: Tensor, block: int) -> tuple[Tensor, Tensor, Tensor]:
    """From (steps, steps) attention logits and cosines: the diagonal blocks of attention, as
    (blocks, block, block) with each frame's diversity added to its column, then uniqueness and diversity.
    """
    steps = len(logits)
    position = torch.arange(math.ceil(steps / block) * block, device=logits.device).view(-1, block)
    real, position = position < steps, position.clamp(max=steps - 1)
    inside = position[:, :, None], position[:, None, :]

    log_attention = logits.float().log_softmax(1)
    attention = log_attention.exp()
    entropy = -torch.linalg.vecdot(attention.detach(), log_attention.detach())
    weights = (1 - similarity.float()).clamp_min_(0)
    weights[inside] = 0
    diversity = torch.linalg.vecdot(attention, weights) / weights.sum(1).clamp_min(1e-6)
    blocks = (attention[inside] + diversity[position][:, None, :]) * real[:, None, :]
    return blocks, F.normalize(entropy, p=1, dim=0), diversity.detach()


class CaSum(nn.Module):
    def __init__(self, dim: int, config: CaSumConfig, seed: int = 0) -> None:
        super().__init__()
        self.block, self.rate, self.rng = config.block, config.dropout, np.random.default_rng(seed)
        self.query, self.key, self.value = (nn.Linear(dim, dim, bias=False) for _ in range(3))
        self.out = nn.Linear(dim + 2, dim, bias=False)
        self.norm1, self.norm2 = nn.LayerNorm(dim, eps=1e-6), nn.LayerNorm(dim, eps=1e-6)
        self.hidden, self.head = nn.Linear(dim, dim), nn.Linear(dim, 1)
        for layer in (self.query, self.key, self.value, self.out, self.hidden, self.head):
            nn.init.xavier_uniform_(layer.weight, gain=math.sqrt(2))
        for layer in (self.hidden, self.head):
            nn.init.constant_(layer.bias, 0.1)

    def drop(self, x: Tensor) -> Tensor:
        """Dropout. On a CPU, NumPy draws the mask several times faster than torch does."""
        if x.is_cuda or not self.training:
            return F.dropout(x, self.rate, self.training)
        draws = self.rng.bit_generator.random_raw(math.ceil(x.numel() / 4)).view(np.uint16)[: x.numel()]
        kept = torch.from_numpy((draws >= self.rate * 2**16).view(np.uint8)).view(x.shape)
        return x * kept.to(x.dtype).div_(1 - self.rate)

    def forward(self, x: Tensor) -> Tensor:
        blocks, *traits = concentrate(self.query(x) @ self.key(x).T, x @ x.T, min(self.block, len(x)))
        values = F.pad(self.value(x), (0, 0, 0, blocks.shape[:2].numel() - len(x)))
        attended = (blocks.to(x.dtype) @ values.view(len(blocks), -1, x.shape[1])).flatten(0, 1)[: len(x)]
        y = self.out(torch.cat([attended, torch.stack(traits, 1).to(x.dtype)], 1)) + x
        y = self.hidden(self.norm1(self.drop(y))).relu()
        return head_logits(self.head, self.norm2(self.drop(y)))


def fit(train: Sequence[Video], config: CaSumConfig, context: Context) -> Iterator[Checkpoint]:
    inputs = [tensor(video.features, context.device).to(dtype_of(context)) for video in train]
    model = CaSum(inputs[0].shape[1], config, context.seed)
    optimizer = adam(model, config.lr, context.device, dtype_of(context))

    yield Checkpoint(partial(score, model), weights=optimizer.weights)
    for _ in range(config.epochs):
        total = torch.zeros((), device=context.device)
        for features in inputs:
            loss = (model(features).sigmoid().mean() - config.delta).abs()
            optimizer.backward(loss)
            total += loss.detach()
        optimizer.step()
        yield Checkpoint(partial(score, model), {"loss": total.item() / len(train)}, optimizer.weights)


def load(weights: Weights, config: CaSumConfig, context: Context) -> Checkpoint:
    return restored(CaSum(len(weights["key.weight"]), config), weights, context.device, dtype_of(context))
