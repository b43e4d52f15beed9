"""A bidirectional layer of independently recurrent units (Li et al., 2018), then batch norm over time."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from vsbench_baselines.scoring import product

BOUND = 2 ** (1 / 1024)
"""The greatest recurrent weight, with which a unit doubles in 1,024 steps."""


class Recurrence(torch.autograd.Function):
    """h[t] = relu(inputs[t] + u * h[t - 1]), for (steps, units) inputs.

    A step is so little work that NumPy on the host does it far sooner than torch does on any device.
    """

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, u: Tensor) -> Tensor:
        hidden, weights = inputs.to("cpu", copy=True), u.detach().cpu().numpy()
        carried, zero = np.zeros((2, len(weights)), weights.dtype)
        for state in hidden.numpy():
            state += carried
            np.maximum(state, zero, out=state)
            np.multiply(state, weights, carried)
        hidden = hidden.to(inputs.device)
        ctx.save_for_backward(hidden, u)
        return hidden

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, Tensor]:
        hidden, u = (each.detach() for each in ctx.saved_tensors)
        active = hidden.sign()
        of_inputs, gains = (grads[0] * active).cpu(), (active * u).cpu().numpy()
        later = np.zeros_like(gains[0])
        for grad, gain in zip(of_inputs.numpy()[::-1], gains[::-1], strict=True):
            gain *= later
            grad += gain
            later = grad
        of_inputs = of_inputs.to(u.device)
        return of_inputs, (of_inputs[1:] * hidden[:-1]).sum(0)


def second_half_reversed(x: Tensor) -> Tensor:
    ahead, back = x.chunk(2, 1)
    return torch.cat([ahead, back.flip(0)], 1)


class Layer(nn.Module):
    """The first half of its units read forwards, and the second backwards."""

    def __init__(self, dim: int, hidden: int, least: float) -> None:
        super().__init__()
        self.input, self.norm = nn.Linear(dim, 2 * hidden), nn.BatchNorm1d(2 * hidden)
        self.u = nn.Parameter(torch.empty(2 * hidden).uniform_(least, BOUND))
        nn.init.normal_(self.input.weight, std=0.01)
        nn.init.zeros_(self.input.bias)

    def forward(self, x: Tensor) -> Tensor:
        """Only the product is taken in the type of `x`. A long sum over steps needs float32."""
        inputs = product(x, self.input.weight.to(x.dtype), self.input.bias.to(x.dtype))
        hidden = second_half_reversed(Recurrence.apply(second_half_reversed(inputs).float(), self.u))
        # One step has no variance, so it takes the running statistics.
        normal: Tensor = self.norm.train(self.training and len(x) > 1)(hidden)
        return normal
