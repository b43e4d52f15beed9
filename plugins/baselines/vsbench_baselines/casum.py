"""CA-SUM (Apostolidis et al., 2022)."""

import math
from collections.abc import Iterator, Sequence
from functools import partial, reduce

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vsbench import Checkpoint, Context, Video, Weights
from vsbench.compute import dtype_of, tensor
from vsbench_baselines.config import CaSumConfig
from vsbench_baselines.scoring import adam, head_logits, restored, score

# A video's contrasts are kept between epochs while they are at most this many times the size of its features.
KEEP = 4


def contrasts_of(cosines: Tensor, block: int) -> Tensor:
    """(steps, steps) dissimilarities to the frames of other blocks. A row that has any sums to 1."""
    weights = (1 - cosines.float()).clamp_min_(0)
    for first in range(0, len(weights), block):
        weights[first : first + block, first : first + block] = 0
    return weights.div_(weights.sum(1, keepdim=True).clamp_min(1e-6))


def concentrate(logits: Tensor, contrasts: Tensor, block: int) -> tuple[Tensor, Tensor, Tensor]:
    """From (steps, steps) attention logits and contrasts: the diagonal blocks of attention, as
    (blocks, block, block) with each frame's diversity added to its column, then uniqueness and diversity.
    """
    steps = len(logits)
    position = torch.arange(math.ceil(steps / block) * block, device=logits.device).view(-1, block)
    real, position = position < steps, position.clamp(max=steps - 1)
    inside = position[:, :, None], position[:, None, :]

    log_attention = logits.float().log_softmax(1)
    attention = log_attention.exp()
    entropy = -torch.linalg.vecdot(attention.detach(), log_attention.detach())
    diversity = torch.linalg.vecdot(attention, contrasts)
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

    def pairs(self) -> list[tuple[Tensor, Tensor]]:
        """The maps that act one straight after the other: query then key, and value then output."""
        return [(self.query.weight.T, self.key.weight), (self.value.weight.T, self.out.weight[:, :-2].T)]

    def forward(self, x: Tensor, products: Sequence[Tensor] = (), contrasts: Tensor | None = None) -> Tensor:
        """Training passes in what it has worked out before: the product of each pair, and the contrasts."""
        attend, carry = [[product] for product in products] or self.pairs()
        blocks, *traits = concentrate(
            reduce(torch.matmul, attend, x) @ x.T,
            contrasts_of(x @ x.T, self.block) if contrasts is None else contrasts,
            min(self.block, len(x)),
        )
        values = F.pad(reduce(torch.matmul, carry, x), (0, 0, 0, blocks.shape[:2].numel() - len(x)))
        attended = (blocks.to(x.dtype) @ values.view(len(blocks), -1, x.shape[1])).flatten(0, 1)[: len(x)]
        y = torch.addmm(attended + x, torch.stack(traits, 1).to(x.dtype), self.out.weight[:, -2:].T)
        y = self.hidden(self.norm1(self.drop(y))).relu()
        return head_logits(self.head, self.norm2(self.drop(y)))


def fit(train: Sequence[Video], config: CaSumConfig, context: Context) -> Iterator[Checkpoint]:
    inputs = [tensor(video.features, context.device).to(dtype_of(context)) for video in train]
    kept = [contrasts_of(x @ x.T, config.block) if len(x) <= KEEP * x.shape[1] else None for x in inputs]
    model = CaSum(inputs[0].shape[1], config, context.seed)
    optimizer = adam(model, config.lr, context.device, dtype_of(context))

    yield Checkpoint(partial(score, model), weights=optimizer.weights)
    for _ in range(config.epochs):
        total = torch.zeros((), device=context.device)
        # The weights stand still for an epoch, so the videos share each product, and its way back.
        products = torch.stack([first @ second for first, second in model.pairs()])
        shared = [product.detach().requires_grad_() for product in products]
        gradients = torch.zeros_like(products, dtype=torch.float32)
        for features, contrasts in zip(inputs, kept, strict=True):
            loss = (model(features, shared, contrasts).sigmoid().mean() - config.delta).abs()
            torch._foreach_add_(list(gradients), optimizer.backward(loss, *shared))
            total += loss.detach()
        optimizer.backward((products * gradients).sum())
        optimizer.step()
        yield Checkpoint(partial(score, model), {"loss": total.item() / len(train)}, optimizer.weights)


def load(weights: Weights, config: CaSumConfig, context: Context) -> Checkpoint:
    return restored(CaSum(len(weights["key.weight"]), config), weights, context.device, dtype_of(context))
