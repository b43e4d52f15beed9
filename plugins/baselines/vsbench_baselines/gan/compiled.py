"""Gives torch the compiled loops of `kernels`, with their gradients.

Only what depends on the step before is inside a loop. The inputs' products come before it, and each weight's
gradient is one product after it. `d_x` is the gradient of the loss with respect to `x`.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from vsbench import Array
from vsbench_baselines import kernels


def zeros(*shape: int) -> Array:
    return np.zeros(shape, np.float32)


def arrays(*tensors: Tensor) -> list[Array]:
    return [each.detach().numpy() for each in tensors]


def tensors(*found: Array | None) -> tuple[Any, ...]:
    return tuple(None if each is None else torch.from_numpy(each) for each in found)


def rows(x: Array) -> Array:
    return x.reshape(x.shape[0] * x.shape[1], x.shape[2])


def linear_gradients(x: Array, d_out: Array) -> list[Array]:
    """Of a linear layer's weight and bias, from its (batch, steps, ...) inputs and outputs."""
    d_rows = rows(d_out)
    return [d_rows.T @ rows(x), np.ones(len(d_rows), np.float32) @ d_rows]


def lstm_gradients(x: Array, before: Array, d_gates: Array) -> list[Array]:
    """Of one layer's two weights and two biases, in torch's order."""
    d_input, d_bias = linear_gradients(x, d_gates)
    return [d_input, rows(d_gates).T @ rows(before), d_bias, d_bias.copy()]


class Layer:
    """One direction of one LSTM layer, run over (batch, steps, inputs) from a state of zeros."""

    def __init__(self, x: Array, weights: list[Array], backwards: bool) -> None:
        self.order = np.s_[:, ::-1] if backwards else np.s_[:]
        self.x, self.input_weight = np.ascontiguousarray(x[self.order]), weights[0]
        self.hidden_weight = weights[1].T.copy()
        self.gates = self.x @ self.input_weight.T
        self.gates += weights[2] + weights[3]
        self.cells, self.hidden = zeros(2, len(x), x.shape[1] + 1, len(self.hidden_weight))
        kernels.layer_forward(self.hidden_weight, self.gates, self.cells, self.hidden)
        self.out = self.hidden[:, 1:][self.order]

    def backward(self, d_out: Array, d_hidden: Array, d_cell: Array) -> None:
        self.d_gates = np.empty_like(self.gates)
        given = d_out[self.order].copy(), d_hidden.copy(), d_cell.copy()
        kernels.layer_backward(self.hidden_weight, self.gates, self.cells, *given, self.d_gates)

    def input_gradient(self) -> Array:
        d_x: Array = (self.d_gates @ self.input_weight)[self.order]
        return d_x

    def weight_gradients(self) -> list[Array]:
        return lstm_gradients(self.x, self.hidden[:, :-1], self.d_gates)


class Lstm(torch.autograd.Function):
    """`nn.LSTM` with `batch_first`: the top layer's outputs, and every layer's last hidden and cell state."""

    @staticmethod
    def forward(ctx: Any, directions: int, inputs: Tensor, *parameters: Tensor) -> tuple[Tensor, ...]:
        x, *weights = arrays(inputs, *parameters)
        layers: list[Layer] = []
        for first in range(0, len(weights), 4 * directions):
            layers += [Layer(x, weights[first + 4 * way :], way == 1) for way in range(directions)]
            x = np.concatenate([layer.out for layer in layers[-directions:]], 2)
        ctx.layers, ctx.directions = layers, directions
        hidden, cells = zip(*((layer.hidden[:, -1], layer.cells[:, -1]) for layer in layers), strict=True)
        return tensors(x, np.array(hidden), np.array(cells))

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        d_x, d_hidden, d_cells = arrays(*grads)
        width, (needs_input, needs_weights) = d_hidden.shape[2], ctx.needs_input_grad[1:3]
        for first in reversed(range(0, len(ctx.layers), ctx.directions)):
            level = ctx.layers[first : first + ctx.directions]
            for way, layer in enumerate(level):
                d_out = d_x[:, :, way * width : (way + 1) * width]
                layer.backward(d_out, d_hidden[first + way], d_cells[first + way])
            if first or needs_input:
                d_x = sum((layer.input_gradient() for layer in level[1:]), level[0].input_gradient())
        d_weights = [
            each
            for layer in ctx.layers
            for each in (layer.weight_gradients() if needs_weights else [None] * 4)
        ]
        return tensors(None, d_x if needs_input else None, *d_weights)


class Decode(torch.autograd.Function):
    """`recurrent.Decoder`. The parameters are its feedback's, its LSTM's, and its query's if it attends."""

    @staticmethod
    def forward(ctx: Any, *given: Tensor) -> Tensor:
        encoded, first_hidden, first_cell, feedback, feedback_bias, *rest = arrays(*given)
        batch, steps, width = encoded.shape
        one, two, ctx.attends = rest[:4], rest[4:8], len(rest) > 8
        query, query_bias = rest[8:] or (zeros(0, 0), zeros(0))
        ctx.weights = tuple(each.T.copy() for each in (feedback, *one[:2], *two[:2], query))
        ctx.keys = encoded.transpose(0, 2, 1).copy() if ctx.attends else zeros(batch, 0, 0)

        ctx.hidden, ctx.cells = zeros(2, batch, steps + 1, 2 * width)
        ctx.hidden[:, 0], ctx.cells[:, 0] = np.hstack(list(first_hidden)), np.hstack(list(first_cell))
        input_bias = np.concatenate([feedback_bias, np.zeros_like(query_bias)])
        biases = input_bias, one[2] + one[3], two[2] + two[3], query_bias
        ctx.values = [np.tile(bias, (batch, steps, 1)) for bias in biases]
        ctx.values.append(zeros(batch, steps, ctx.keys.shape[2]))
        for b, values in enumerate(zip(*ctx.values, strict=True)):
            kernels.decoder_forward(ctx.weights, ctx.keys[b], ctx.cells[b], ctx.hidden[b], values)
        return torch.from_numpy(ctx.hidden[:, 1:, width:].copy())

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        d_out = grads[0].contiguous().numpy()
        batch, _, width = d_out.shape
        d_values, d_state = [np.zeros_like(each) for each in ctx.values], zeros(2, batch, 2 * width)
        for b in range(batch):
            values, d_video = (tuple(each[b] for each in group) for group in (ctx.values, d_values))
            kernels.decoder_backward(
                ctx.weights,
                ctx.keys[b],
                ctx.cells[b],
                values,
                d_out[b],
                d_state[0, b],
                d_state[1, b],
                d_video,
            )
        d_hidden, d_cell = d_state.reshape(2, batch, 2, width).transpose(0, 2, 1, 3)

        inputs, _, _, queries, attention = ctx.values
        d_inputs, d_gates1, d_gates2, d_queries, d_logits = d_values
        d_encoded = None
        if ctx.attends:  # the encoder's outputs are both the values and the keys
            d_encoded = attention.mT @ d_inputs[:, :, width:] + d_logits.mT @ queries
        if not ctx.needs_input_grad[3]:
            return tensors(d_encoded, d_hidden, d_cell, *[None] * len(ctx.needs_input_grad[3:]))

        before = ctx.hidden[:, :-1]
        fed_back = before[:, :, width:].copy()
        fed_back[:, 0] = 0
        d_weights = [
            *linear_gradients(fed_back, d_inputs[:, :, :width]),
            *lstm_gradients(inputs, before[:, :, :width], d_gates1),
            *lstm_gradients(ctx.hidden[:, 1:, :width], before[:, :, width:], d_gates2),
            *(linear_gradients(before, d_queries) if ctx.attends else []),
        ]
        return tensors(d_encoded, d_hidden, d_cell, *d_weights)
