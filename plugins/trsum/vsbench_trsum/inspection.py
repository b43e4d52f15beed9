"""What lies behind a video's scores: the one-out loss and the attention rollout of the paper's Figure 11."""

import numpy as np
import torch
from torch import Tensor

from vsbench import Array, Context, Video, Weights
from vsbench.compute import tensor
from vsbench_trsum import windows
from vsbench_trsum.batching import Features
from vsbench_trsum.config import TrSumConfig
from vsbench_trsum.model import Encoder, Generator, Layer, Summarizer, restored
from vsbench_trsum.projection import projection_in
from vsbench_trsum.reconstruction import losses_of
from vsbench_trsum.summarizer import GENERATOR
from vsbench_trsum.windows import NOTHING

MOST_CELLS = 512
"""The greatest side of a rollout map. In a longer video, neighbouring steps share a cell."""


def one_out_losses(weights: Weights, config: TrSumConfig, context: Context, video: Video) -> Array:
    """(steps,) the generator's loss on each frame, when it is the only masked frame of its window."""
    own = {name.removeprefix(GENERATOR): weights[name] for name in weights if name.startswith(GENERATOR)}
    generator, features = (
        restored(Generator, own, config, context),
        Features([video], projection_in(weights), context),
    )
    losses = []
    for window in windows.sequential(video.steps, config.window):
        steps = window[window != NOTHING]
        frames = tensor(np.tile(steps, (len(steps), 1)), context.device)
        losses.append(
            losses_of(generator, features, frames, frames.clone().fill_diagonal_(NOTHING), config).diag()
        )
    return torch.cat(losses).cpu().numpy()


def window_rollout(encoder: Encoder, inputs: Tensor) -> Tensor:
    """(length, length) how much each output draws on each input, through all layers.

    Following Abnar and Zuidema (2020), a layer counts as half its attention, averaged over the heads, and
    half its residual connection.
    """
    positions = torch.arange(len(inputs), device=inputs.device)[None]
    x, bias = encoder.tokens(inputs[None]), encoder.bias(positions, positions >= 0).to(inputs.dtype)
    rollout = torch.eye(len(inputs), device=inputs.device)
    for layer in encoder.layers:
        assert isinstance(layer, Layer)
        read = layer.norm1(x) if layer.norm_first else x
        attention = layer.self_attn(read, read, read, attn_mask=bias[0].expand_as(rollout))[1][0]
        rollout, x = (attention.float() @ rollout + rollout) / 2, layer.encode(x, bias)
    return rollout


def rollout(weights: Weights, config: TrSumConfig, context: Context, video: Video) -> Array:
    """(cells, cells) the summarizer's rollout over all the windows that score the video. Rows sum to 1."""
    encoder = restored(Summarizer, weights, config, context).encoder
    features, cells = Features([video], projection_in(weights), context), min(video.steps, MOST_CELLS)
    total = np.zeros((cells, cells))
    for window in windows.for_scoring(video.steps, config.window):
        steps = window[window != NOTHING]
        cell, inputs = steps * cells // video.steps, features.inputs(tensor(steps, context.device))
        np.add.at(total, np.ix_(cell, cell), window_rollout(encoder, inputs).cpu().numpy())
    return np.asarray(total / total.sum(1, keepdims=True))
