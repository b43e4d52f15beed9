"""The losses that the family shares. `logits` are the discriminator's: the original's, then the others'."""

import torch
from torch import Tensor
from torch.nn import functional as F


def length_loss(scores: Tensor, delta: float) -> Tensor:
    return (scores.mean() - delta).abs()


def generator_loss(logits: Tensor) -> Tensor:
    """(1 - D(rebuilt))^2"""
    return (1 - logits[1].sigmoid()).square()


def discriminator_loss(logits: Tensor) -> Tensor:
    """(1 - D(original))^2 + D(rebuilt)^2"""
    original, rebuilt = logits.sigmoid()
    return torch.square(1 - original) + torch.square(rebuilt)


def log_likelihood(logits: Tensor) -> Tensor:
    """log D(original), plus log(1 - D) of each reconstruction."""
    return F.logsigmoid(logits[0]) + F.logsigmoid(-logits[1:]).sum()
