"""The terms of the reconstruction loss, with a quicker backward pass than `plain_terms` has."""

from typing import Any

import torch
from torch import Tensor


class FrameTerms(torch.autograd.Function):
    """Each frame's cosine distance and summed error, in float32, against unit-length or zero targets.

    The backward pass is written out because autograd's takes three times as many passes over the data.
    """

    @staticmethod
    def forward(ctx: Any, rebuilt: Tensor, target: Tensor, squared: bool) -> tuple[Tensor, Tensor]:
        ctx.dtype, ctx.squared = rebuilt.dtype, squared
        rebuilt = rebuilt.float()
        norm = torch.linalg.vector_norm(rebuilt, dim=-1).clamp_min_(1e-8)
        cosine = torch.linalg.vecdot(rebuilt, target) / norm
        error = rebuilt - target
        ctx.save_for_backward(rebuilt, target, error, norm, cosine)
        return 1 - cosine, (error.square() if squared else error.abs()).sum(-1)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, None, None]:
        rebuilt, target, error, norm, cosine = ctx.saved_tensors
        of_distance, of_error = grads
        grad = (2 * error if ctx.squared else error.sign()).mul_(of_error[..., None])
        grad.addcmul_(target, (-of_distance / norm)[..., None])
        grad.addcmul_(rebuilt, (of_distance * cosine / norm**2)[..., None])
        return grad.to(ctx.dtype), None, None
