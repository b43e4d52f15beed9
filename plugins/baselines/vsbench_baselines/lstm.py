"""A bidirectional LSTM over one video, with a backward pass that suits bfloat16 on a CPU.

torch's own takes twice as long there as in float32. This one does all that doesn't depend on the next step
in large products, which leaves one float32 matrix-vector product a step.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vsbench import Context
from vsbench.compute import dtype_of


def gradients(x: Tensor, hidden: Tensor, of_hidden: Tensor, weights: list[Tensor]) -> list[Tensor]:
    """Of one direction's two weights and two biases. The (steps, ...) tensors are in its order of reading."""
    w_input, w_hidden, b_input, b_hidden = weights
    before = F.pad(hidden[:-1], (0, 0, 1, 0))
    gates = F.linear(x, w_input, b_input + b_hidden).addmm_(before, w_hidden.T).float().chunk(4, 1)
    admit, keep, new, emit = gates[0].sigmoid(), gates[1].sigmoid(), gates[2].tanh(), gates[3].sigmoid()
    cells = F.pad(admit * new, (0, 0, 1, 0))
    for last, cell, kept in zip(cells.numpy(), cells.numpy()[1:], keep.numpy(), strict=False):
        cell += kept * last
    shown = cells[1:].tanh()

    # Each gate's slope, which the loop scales into its gradient.
    sigmoid, tanh = torch.ops.aten.sigmoid_backward, torch.ops.aten.tanh_backward
    slopes = [sigmoid(new, admit), sigmoid(cells[:-1], keep), tanh(admit, new), sigmoid(shown, emit)]
    of_gates, matrix = torch.stack(slopes, 1), w_hidden.float().numpy()
    flat, inner, outer = of_gates.flatten(1), of_gates[:, :3], of_gates[:, 3]
    steps = (each.numpy()[::-1] for each in (flat, inner, outer, of_hidden.float(), tanh(emit, shown), keep))
    of_cell, from_next = np.zeros((2, hidden.shape[1]), np.float32)
    for of_all, of_inner, of_emit, direct, through, kept in zip(*steps, strict=True):
        from_next += direct
        of_cell += from_next * through
        of_inner *= of_cell
        of_emit *= from_next
        of_cell *= kept
        np.dot(of_all, matrix, out=from_next)

    of_bias, of_logits = flat.sum(0), flat.to(x.dtype).T
    return [of_logits @ x, of_logits @ before, of_bias, of_bias]


class BothWays(torch.autograd.Function):
    """A one-layer LSTM's (steps, 2 x hidden) outputs. Only its weights get gradients."""

    @staticmethod
    def forward(ctx: Any, lstm: nn.LSTM, x: Tensor, *weights: Tensor) -> Tensor:
        hidden: Tensor = lstm(x)[0]
        ctx.save_for_backward(x, hidden, *weights)
        return hidden

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        x, hidden, *weights = (each.detach() for each in ctx.saved_tensors)
        (ahead, back), (of_ahead, of_back) = hidden.chunk(2, 1), grads[0].chunk(2, 1)
        first = gradients(x, ahead, of_ahead, weights[:4])
        return None, None, *first, *gradients(x.flip(0), back.flip(0), of_back.flip(0), weights[4:])


def dtype(context: Context) -> torch.dtype:
    """On a GPU, torch can't keep bfloat16 weights in cuDNN's layout, and would repack them at every call."""
    return dtype_of(context) if context.device == "cpu" else torch.float32


def outputs(lstm: nn.LSTM, x: Tensor) -> Tensor:
    own = x.is_cpu and x.dtype == torch.bfloat16
    hidden: Tensor = BothWays.apply(lstm, x, *lstm.parameters()) if own else lstm(x)[0]
    return hidden
