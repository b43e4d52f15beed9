"""The reconstruction loss of partly masked windows (Eq. 1)."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from vsbench_trsum.batching import Features, groups
from vsbench_trsum.config import GeneratorConfig
from vsbench_trsum.model import Generator
from vsbench_trsum.windows import NOTHING


def merge_masked(shown: Tensor, real: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Stand one token for all the masked frames of each window.

    With no positions they are the same input and get the same output. As a key, the one token must draw
    the attention of them all, which is exactly a bias of log(count) on its logit.

    Returns, each (windows, length): the tokens' frames, how many positions each token stands for (0 for
    padding), and each position's token.
    """
    visible = shown != NOTHING
    last = shown.shape[1] - 1
    slot = torch.where(visible, visible.cumsum(1) - 1, visible.sum(1, keepdim=True).clamp(max=last))
    counts = torch.zeros_like(shown).scatter_add_(1, slot, real.long())
    return torch.full_like(shown, NOTHING).scatter_(1, slot, shown), counts, slot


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


def frame_losses(rebuilt: Tensor, target: Tensor, real: Tensor, config: GeneratorConfig) -> Tensor:
    """(windows, length), zero at padding. A window's loss is the mean of these over its real frames."""
    distance, error = FrameTerms.apply(rebuilt, target, config.loss.startswith("mse"))
    if config.loss_reduction == "sum":
        distance = distance * real.sum(1, keepdim=True)
    else:
        error = error / target.shape[-1]
    losses: Tensor = {"ce": distance, "l1": error, "mse": error}.get(config.loss, distance + error)
    return losses * real


def reconstruct(
    generator: Generator, features: Features, frames: Tensor, shown: Tensor, config: GeneratorConfig
) -> Iterator[tuple[Tensor, Tensor]]:
    """Rebuild `frames` from `shown`, both (windows, length). Yields groups of rows and their frame losses."""
    real = frames != NOTHING
    tokens, counts, slot = merge_masked(shown, real)
    for rows, length in groups((counts > 0).sum(1), frames.shape[1]):
        rebuilt = generator(features.inputs(tokens[rows, :length]), counts[rows, :length].log())
        first = torch.arange(len(rows), device=rows.device)[:, None] * length
        spread = F.embedding(first + slot[rows].clamp(max=length - 1), rebuilt.flatten(0, 1))
        yield rows, frame_losses(spread, features.targets(frames[rows]), real[rows], config)


@torch.no_grad()
def losses_of(
    generator: Generator, features: Features, frames: Tensor, shown: Tensor, config: GeneratorConfig
) -> Tensor:
    """(windows, length) the frame losses of `reconstruct`, in order and with no gradient."""
    losses = torch.empty(frames.shape, device=frames.device)
    for rows, part in reconstruct(generator, features, frames, shown, config):
        losses[rows] = part
    return losses
