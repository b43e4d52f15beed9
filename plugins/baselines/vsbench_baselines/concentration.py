"""CA-SUM's concentrated attention, for a batch of videos. The attention matrix is its main cost."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

UNSEEN = -1e4
"""The attention bias of padding."""


def diagonal_blocks(square: Tensor, block: int) -> Tensor:
    """A (videos, blocks, block, block) view of (videos, length, length)."""
    blocks = square.shape[1] // block
    return square.view(-1, blocks, block, blocks, block).diagonal(0, 1, 3).permute(0, 3, 1, 2)


@dataclass
class Batch:
    features: Tensor
    """(videos, length, dim), padded with zeros to a whole number of blocks."""
    real: Tensor
    """(videos, length), false at padding."""
    block: int

    @classmethod
    def of(cls, videos: list[Tensor], block: int) -> "Batch":
        longest = max(map(len, videos))
        block = min(block, longest)
        length = longest + -longest % block
        positions = torch.arange(length, device=videos[0].device)
        features = torch.stack([F.pad(each, (0, 0, 0, length - len(each))) for each in videos])
        return cls(features, torch.stack([positions < len(each) for each in videos]), block)

    @cached_property
    def bias(self) -> Tensor:
        return (~self.real[:, None] * UNSEEN).to(self.features.dtype)

    @cached_property
    def contrasts(self) -> Tensor:
        """(videos, length, length) dissimilarities to the steps of other blocks. A row sums to 1, or is 0."""
        unit = F.normalize(self.features.float(), dim=2).to(self.features.dtype)
        weights = (1 - (unit @ unit.mT).float()).clamp_min_(0).mul_(self.real[:, None])
        diagonal_blocks(weights, self.block).zero_()
        return weights.div_(weights.sum(2, keepdim=True).clamp_min(1e-6))


class Attention(torch.autograd.Function):
    """From logits and contrasts: the softmax's diagonal blocks, and each row's diversity and entropy.

    The backward pass is written out because autograd's takes three times as many passes over the matrix.
    """

    @staticmethod
    def forward(ctx: Any, logits: Tensor, contrasts: Tensor, block: int) -> tuple[Tensor, Tensor, Tensor]:
        ctx.dtype, ctx.block = logits.dtype, block
        scratch = logits.to(torch.float32, copy=True)
        attention = scratch.softmax(2)
        # The largest logit and the largest weight give the softmax's normaliser, with no second exponential.
        normaliser = scratch.amax(2) - attention.amax(2).log()
        entropy = normaliser - scratch.mul_(attention).sum(2)
        diversity = torch.mul(attention, contrasts, out=scratch).sum(2)
        inside = diagonal_blocks(attention, block).contiguous()
        ctx.save_for_backward(attention, contrasts, inside, diversity)
        ctx.mark_non_differentiable(entropy)
        return inside, diversity, entropy

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, None, None]:
        (attention, contrasts, inside, diversity), (of_inside, of_diversity, _) = ctx.saved_tensors, grads
        mean = of_diversity * diversity + (of_inside * inside).sum(3).flatten(1)
        grad = (contrasts * of_diversity[..., None]).sub_(mean[..., None])
        diagonal_blocks(grad, ctx.block).add_(of_inside)
        return grad.mul_(attention).to(ctx.dtype), None, None


def concentrate(queries: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
    """From (videos, length, dim) queries, whose keys are the features themselves.

    Returns the (videos, blocks, block, block) attention, with each step's diversity added to its column, and
    each step's uniqueness and diversity as (videos, length, 2).
    """
    logits = (queries @ batch.features.mT).add_(batch.bias)
    inside, diversity, entropy = Attention.apply(logits, batch.contrasts, batch.block)
    uniqueness = F.normalize(entropy * batch.real, p=1, dim=1)
    blocks = inside + diversity.unflatten(1, (-1, 1, batch.block))
    return blocks.to(queries.dtype), torch.stack([uniqueness, diversity.detach()], 2).to(queries.dtype)
