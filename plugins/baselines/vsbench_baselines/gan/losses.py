"""The losses that the family shares. `logits` are the discriminator's: the original's, then the others'."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional as F

from vsbench_baselines.gan.networks import SumGan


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


def scorer_update(
    model: SumGan, features: Tensor, delta: float, **penalties: Callable[[Tensor], Tensor]
) -> tuple[Tensor, dict[str, Tensor]]:
    """For the scorer and the encoder: reconstruction + KL + length, and any penalties on the scores."""
    original, scores = model.score(features)
    rebuilt, kl = model.rebuild(original, scores[None])
    reconstruction, _ = model.judge(original, rebuilt)
    terms = {"reconstruction": reconstruction[0], "kl": kl[0], "length": length_loss(scores, delta)}
    terms |= {name: penalty(scores) for name, penalty in penalties.items()}
    return torch.stack(list(terms.values())).sum(), terms
