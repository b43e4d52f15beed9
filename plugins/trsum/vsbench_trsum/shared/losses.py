"""How far a rebuilt frame is from the real one (TR-SUM's Eq. 1)."""

from collections.abc import Callable

import torch
from torch import Tensor

from vsbench_trsum.shared.config import ReconstructionConfig


def plain_terms(rebuilt: Tensor, target: Tensor, squared: bool) -> tuple[Tensor, Tensor]:
    """Each frame's cosine distance and summed error, in float32, against unit-length or zero targets."""
    rebuilt = rebuilt.float()
    cosine = (rebuilt * target).sum(-1) / torch.linalg.vector_norm(rebuilt, dim=-1).clamp_min(1e-8)
    error = rebuilt - target
    return 1 - cosine, (error.square() if squared else error.abs()).sum(-1)


def frame_losses(
    rebuilt: Tensor,
    target: Tensor,
    steps: Tensor,
    config: ReconstructionConfig,
    terms: Callable[[Tensor, Tensor, bool], tuple[Tensor, Tensor]] = plain_terms,
) -> Tensor:
    """(windows, length), for windows that hold (windows,) `steps` real frames."""
    distance, error = terms(rebuilt, target, config.loss.startswith("mse"))
    if config.loss_reduction == "sum":
        distance = distance * steps[:, None]
    else:
        error = error / target.shape[-1]
    losses: Tensor = {"ce": distance, "l1": error, "mse": error}.get(config.loss, distance + error)
    return losses
