"""A bidirectional LSTM layer over one video, which trains sooner on a CPU than torch's own.

All that doesn't depend on the step before is done in large products, in the model's precision. That leaves
one float32 matrix-vector product a step each way, in the compiled loops that the GAN family uses too.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from vsbench import Context
from vsbench.compute import dtype_of
from vsbench_baselines.scoring import product


class OneWay(torch.autograd.Function):
    """One direction's (steps, hidden) outputs. Only its weights get gradients."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, *weights: Tensor) -> Tensor:
        from vsbench_baselines import kernels  # scoring a video never waits for numba

        w_input, w_hidden, b_input, b_hidden = weights
        gates = product(x, w_input, b_input + b_hidden).float().numpy()[None]
        matrix = w_hidden.T.contiguous().float().numpy()
        cells, hidden = np.zeros((2, 1, len(x) + 1, len(matrix)), np.float32)
        kernels.layer_forward(matrix, gates, cells, hidden)
        states = torch.from_numpy(hidden[0]).to(x.dtype)
        ctx.x, ctx.before, ctx.arrays = x, states[:-1], (matrix, gates, cells)
        return states[1:]

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        from vsbench_baselines import kernels

        (matrix, gates, cells), of_hidden = ctx.arrays, grads[0].float().contiguous().numpy()[None]
        of_gates, of_last = np.empty_like(gates), np.zeros((2, 1, len(matrix)), np.float32)
        kernels.layer_backward(matrix, gates, cells, of_hidden, of_last[0], of_last[1], of_gates)
        of_logits = torch.from_numpy(of_gates[0])
        of_bias, of_logits = of_logits.sum(0), of_logits.to(ctx.x.dtype).T.contiguous()
        return None, product(of_logits, ctx.x.T), product(of_logits, ctx.before.T), of_bias, of_bias


def dtype(context: Context) -> torch.dtype:
    """On a GPU, torch can't keep bfloat16 weights in cuDNN's layout, and would repack them at every call."""
    return dtype_of(context) if context.device == "cpu" else torch.float32


def outputs(lstm: nn.LSTM, x: Tensor) -> Tensor:
    """(steps, 2 x hidden)."""
    if not (lstm.training and x.is_cpu):
        hidden: Tensor = lstm(x)[0]
        return hidden
    weights = list(lstm.parameters())
    return torch.cat([OneWay.apply(x, *weights[:4]), OneWay.apply(x.flip(0), *weights[4:]).flip(0)], 1)
