"""What the trained baselines share."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vsbench import Checkpoint, Video, Weights
from vsbench.api import Array
from vsbench.compute import MasterOptimizer, load_weights, tensor

CLIP = 5.0


def adam(model: nn.Module, lr: float, device: str, dtype: torch.dtype = torch.float32) -> MasterOptimizer:
    make = partial(torch.optim.Adam, lr=lr, weight_decay=1e-5, fused=True)
    return MasterOptimizer(model.to(device), dtype, make, CLIP)


def head_logits(head: nn.Linear, hidden: Tensor) -> Tensor:
    """(steps,) in float32: bfloat16 would tie many frames' scores."""
    return F.linear(hidden.float(), head.weight.float(), head.bias.float())[:, 0]


@torch.no_grad()
def score(model: nn.Module, video: Video) -> Array:
    """`model` maps (steps, dim) features to (steps,) logits."""
    weight = next(model.parameters())
    logits: Tensor = model.eval()(tensor(video.features, weight.device).to(weight.dtype))
    model.train()
    return logits.sigmoid().cpu().numpy()


def restored(
    model: nn.Module, weights: Weights, device: str, dtype: torch.dtype = torch.float32
) -> Checkpoint:
    load_weights(model, weights)
    return Checkpoint(partial(score, model.to(device, dtype)))
