"""What the trained baselines share."""

from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vsbench import Checkpoint, Video, Weights
from vsbench.api import Array
from vsbench.compute import MasterOptimizer, linear, load_weights, tensor

CLIP = 5.0


def adam(
    model: nn.Module, lr: float, device: str, dtype: torch.dtype = torch.float32, clip: float = CLIP
) -> MasterOptimizer:
    make = partial(torch.optim.Adam, lr=lr, weight_decay=1e-5, fused=True)
    return MasterOptimizer(model.to(device), dtype, make, clip)


def descend(optimizer: MasterOptimizer, loss: Tensor) -> None:
    optimizer.backward(loss)
    optimizer.step()


def product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`F.linear` for (rows, inputs), by the quickest kernel."""
    return linear(x, weight, x.new_zeros(len(weight)) if bias is None else bias)


def head_logits(head: nn.Linear, hidden: Tensor) -> Tensor:
    """(steps,) in float32: bfloat16 would tie many frames' scores."""
    return F.linear(hidden.float(), head.weight.float(), head.bias.float())[:, 0]


@torch.no_grad()
def score_rows(model: nn.Module, rows: Array) -> Array:
    """`model` maps (rows, dim) features to (rows,) logits."""
    weight = next(model.parameters())
    logits: Tensor = model.eval()(tensor(rows, weight.device).to(weight.dtype))
    model.train()
    return logits.sigmoid().cpu().numpy()


def score(model: nn.Module, video: Video) -> Array:
    return score_rows(model, video.features)


def shot_spans(video: Video) -> tuple[Array, Array]:
    """The first step and the number of steps of each shot that holds any."""
    return np.unique(video.shot_of_step, return_index=True, return_counts=True)[1:]


def restored(
    model: nn.Module, weights: Weights, device: str, dtype: torch.dtype = torch.float32
) -> Checkpoint:
    load_weights(model, weights)
    return Checkpoint(partial(score, model.to(device, dtype)))
