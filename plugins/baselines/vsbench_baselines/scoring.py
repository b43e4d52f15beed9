"""From a network's logits to a video's scores, and to the checkpoints that vsbench stores."""

from functools import partial

import torch
from torch import Tensor, nn

from vsbench import Array, Checkpoint, Context, Video, Weights
from vsbench.compute import load_weights, tensor, weights_of


class Head(nn.Linear):
    """(rows, width) to (rows,) logits. It stays in float32, as bfloat16 would tie many frames' scores."""

    def __init__(self, width: int) -> None:
        super().__init__(width, 1)

    def forward(self, hidden: Tensor) -> Tensor:
        with torch.autocast(hidden.device.type, enabled=False):
            return super().forward(hidden.float())[:, 0]


@torch.no_grad()
def score_rows(model: nn.Module, rows: Array, context: Context) -> Array:
    """`model` maps (rows, dim) features to (rows,) logits."""
    logits: Tensor = model.eval()(tensor(rows, context.device))
    model.train()
    return logits.sigmoid().cpu().numpy()


def score(model: nn.Module, context: Context, video: Video) -> Array:
    return score_rows(model, video.features, context)


def checkpoint(model: nn.Module, context: Context, **stats: float) -> Checkpoint:
    return Checkpoint(partial(score, model, context), stats, partial(weights_of, model))


def restored(model: nn.Module, weights: Weights, context: Context) -> Checkpoint:
    load_weights(model, weights)
    return checkpoint(model.to(context.device), context)
