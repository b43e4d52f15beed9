"""The reconstruction loss of partly masked windows (Eq. 1)."""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn import functional as F

from vsbench_trsum.batching import Features, extent, groups
from vsbench_trsum.config import GeneratorConfig
from vsbench_trsum.frame_terms import FrameTerms
from vsbench_trsum.model import Generator
from vsbench_trsum.shared.losses import frame_losses
from vsbench_trsum.windows import NOTHING


def merge_masked(shown: Tensor, real: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Stand one token for all the masked frames of each window.

    In a plain encoder, which has no positions, they are the same input and get the same output. As a key,
    the one token must draw the attention of them all, which is exactly a bias of log(count) on its logit.

    Returns, each (windows, length): the tokens' frames, how many positions each token stands for (0 for
    padding), and each position's token.
    """
    visible = shown != NOTHING
    last = shown.shape[1] - 1
    slot = torch.where(visible, visible.cumsum(1) - 1, visible.sum(1, keepdim=True).clamp(max=last))
    counts = torch.zeros_like(shown).scatter_add_(1, slot, real.long())
    return torch.full_like(shown, NOTHING).scatter_(1, slot, shown), counts, slot


def rebuild_all(
    generator: Generator, features: Features, frames: Tensor, shown: Tensor, config: GeneratorConfig
) -> Iterator[tuple[Tensor, Tensor]]:
    """A plain generator rebuilds every frame, whether it was shown or not."""
    real = frames != NOTHING
    tokens, counts, slot = merge_masked(shown, real)
    for rows, length in groups((counts > 0).sum(1), frames.shape[1]):
        rebuilt = generator(features.inputs(tokens[rows, :length]), slot[rows], counts[rows, :length])
        first = torch.arange(len(rows), device=rows.device)[:, None] * length
        spread = F.embedding(first + slot[rows].clamp(max=length - 1), rebuilt.flatten(0, 1))
        targets = features.targets(frames[rows])
        yield rows, frame_losses(spread, targets, real[rows].sum(1), config, FrameTerms.apply) * real[rows]


def rebuild_masked(
    generator: Generator, features: Features, frames: Tensor, shown: Tensor, config: GeneratorConfig
) -> Iterator[tuple[Tensor, Tensor]]:
    """An interpolating generator rebuilds the masked frames from the visible ones, which cost nothing.

    Each window is put in the order visible, masked, padding. Then only its first tokens are keys, and the
    last layer needs only the others.
    """
    visible = shown != NOTHING
    steps, n_visible = (frames != NOTHING).sum(1), visible.sum(1)
    positions = visible.byte().argsort(dim=1, descending=True, stable=True)
    frames, shown = frames.gather(1, positions), shown.gather(1, positions)
    masked = (shown == NOTHING) & (frames != NOTHING)
    # Among windows of one length, those with as many visible frames go together.
    for rows, length in groups(steps + n_visible / (frames.shape[1] + 1), frames.shape[1]):
        first, keys = extent(n_visible[rows], length)
        tokens, place = shown[rows, :length], positions[rows, :length]
        rebuilt = generator(features.inputs(tokens), place, tokens[:, :keys] != NOTHING, first)
        rebuilt = rebuilt * (n_visible[rows, None, None] > 0)  # nothing can be rebuilt from nothing
        targets = features.targets(frames[rows, first:length])
        losses = frame_losses(rebuilt, targets, steps[rows], config, FrameTerms.apply)
        empty = losses.new_zeros(len(rows), frames.shape[1])
        yield rows, empty.scatter(1, place[:, first:], losses * masked[rows, first:length])


def reconstruct(
    generator: Generator, features: Features, frames: Tensor, shown: Tensor, config: GeneratorConfig
) -> Iterator[tuple[Tensor, Tensor]]:
    """Rebuild `frames` from `shown`, both (windows, length). Yields groups of rows and their frame losses.

    These are zero at padding. A window's loss is their mean over its real frames.
    """
    rebuild = rebuild_masked if generator.encoder.interpolating else rebuild_all
    return rebuild(generator, features, frames, shown, config)


@torch.no_grad()
def losses_of(
    generator: Generator, features: Features, frames: Tensor, shown: Tensor, config: GeneratorConfig
) -> Tensor:
    """(windows, length) the frame losses of `reconstruct`, in order and with no gradient."""
    losses = torch.empty(frames.shape, device=frames.device)
    for rows, part in reconstruct(generator, features, frames, shown, config):
        losses[rows] = part
    return losses
