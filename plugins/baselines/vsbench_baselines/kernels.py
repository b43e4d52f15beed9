"""The step-by-step part of an LSTM and of the decoder, forwards and backwards, compiled by numba.

Arrays are contiguous float32, and the loops fill them in place. A weight is (inputs, outputs), the transpose
of torch's. Gates are in torch's order: input, forget, candidate, output. Hidden and cell states have one row
more than there are steps, and the first row is the starting state.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy import float32

from vsbench import Array

# The loops allocate nothing, so they can do without numba's runtime, which counts references to every slice.
_OPTIONS: dict[str, Any] = {"fastmath": True, "error_model": "numpy", "_nrt": False}
Function = TypeVar("Function", bound=Callable[..., Any])

ZERO, ONE, TWO = float32(0), float32(1), float32(2)
LIMIT, LOG2_E = float32(60), float32(np.log2(np.e))
TAYLOR = tuple(float32(np.log(2) ** n / np.prod(range(1, n + 1))) for n in range(7))
"""The series of 2^r. For |r| <= 0.5 it is as exact as float32."""


def compiled(function: Function) -> Function:
    """Each process compiles afresh, because numba's cache on disk is made of pickles."""
    return cast(Function, numba.njit(**_OPTIONS)(function))


@compiled
def exp(x: float32) -> float32:
    """2^whole x 2^rest, in arithmetic that the compiler can vectorise. It can't vectorise `np.exp`."""
    power = min(max(x, -LIMIT), LIMIT) * LOG2_E
    whole = np.rint(power)
    r, c = power - whole, TAYLOR
    series = c[0] + r * (c[1] + r * (c[2] + r * (c[3] + r * (c[4] + r * (c[5] + r * c[6])))))
    result: float32 = series * np.int32((np.int32(whole) + 127) << 23).view(np.float32)
    return result


@compiled
def sigmoid(x: float32) -> float32:
    return ONE / (ONE + exp(-x))


@compiled
def tanh(x: float32) -> float32:
    return TWO * sigmoid(x + x) - ONE


@compiled
def add_product(x: Array, weight: Array, out: Array) -> None:
    """out += x @ weight, four rows at a time."""
    whole = len(x) - len(x) % 4
    for i in range(0, whole, 4):
        a, b, c, d = x[i], x[i + 1], x[i + 2], x[i + 3]
        for j in range(len(out)):
            out[j] += a * weight[i, j] + b * weight[i + 1, j] + c * weight[i + 2, j] + d * weight[i + 3, j]
    for i in range(whole, len(x)):
        for j in range(len(out)):
            out[j] += x[i] * weight[i, j]


@compiled
def add_dots(weight: Array, x: Array, out: Array) -> None:
    """out += weight @ x, four rows at a time."""
    whole = len(out) - len(out) % 4
    for i in range(0, whole, 4):
        a = b = c = d = ZERO
        for j in range(len(x)):
            a, b = a + weight[i, j] * x[j], b + weight[i + 1, j] * x[j]
            c, d = c + weight[i + 2, j] * x[j], d + weight[i + 3, j] * x[j]
        out[i], out[i + 1], out[i + 2], out[i + 3] = (
            out[i] + a,
            out[i + 1] + b,
            out[i + 2] + c,
            out[i + 3] + d,
        )
    for i in range(whole, len(out)):
        total = ZERO
        for j in range(len(x)):
            total += weight[i, j] * x[j]
        out[i] += total


@compiled
def cell_forward(gates: Array, before: Array, cell: Array, hidden: Array) -> None:
    """Turns the gates' logits into the gates, and fills the new cell and hidden states."""
    n = len(cell)
    for j in range(n):
        input_gate, forget_gate = sigmoid(gates[j]), sigmoid(gates[n + j])
        candidate, output_gate = tanh(gates[2 * n + j]), sigmoid(gates[3 * n + j])
        gates[j], gates[n + j] = input_gate, forget_gate
        gates[2 * n + j], gates[3 * n + j] = candidate, output_gate
        cell[j] = new = forget_gate * before[j] + input_gate * candidate
        hidden[j] = output_gate * tanh(new)


@compiled
def cell_backward(
    gates: Array, before: Array, cell: Array, d_hidden: Array, d_cell: Array, d_gates: Array
) -> None:
    """Fills the gradient of the gates' logits, moves `d_cell` one step back, and empties `d_hidden`."""
    n = len(cell)
    for j in range(n):
        shown, output_gate = tanh(cell[j]), gates[3 * n + j]
        d_gates[3 * n + j] = d_hidden[j] * shown * output_gate * (ONE - output_gate)
        d_cell[j] += d_hidden[j] * output_gate * (ONE - shown * shown)
        d_hidden[j] = ZERO
    for j in range(n):
        input_gate, forget_gate, candidate, d = gates[j], gates[n + j], gates[2 * n + j], d_cell[j]
        d_gates[j] = d * candidate * input_gate * (ONE - input_gate)
        d_gates[n + j] = d * before[j] * forget_gate * (ONE - forget_gate)
        d_gates[2 * n + j] = d * input_gate * (ONE - candidate * candidate)
        d_cell[j] = d * forget_gate


@compiled
def softmax(x: Array) -> None:
    # A maximum of floats isn't vectorised. Their bits sort as integers, once negative ones' are flipped.
    highest = np.int32(-(2**31) + 1)
    for j in range(len(x)):
        bits = float32(x[j]).view(np.int32)
        highest = max(highest, np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF)))
    top = np.int32(highest ^ ((highest >> 31) & 0x7FFFFFFF)).view(np.float32)
    total = ZERO
    for j in range(len(x)):
        x[j] = exp(x[j] - top)
        total += x[j]
    for j in range(len(x)):
        x[j] /= total


@compiled
def softmax_backward(weights: Array, d: Array) -> None:
    """Turns the gradient of the weights into that of their logits."""
    mean = ZERO
    for j in range(len(d)):
        mean += weights[j] * d[j]
    for j in range(len(d)):
        d[j] = weights[j] * (d[j] - mean)


@compiled
def add(x: Array, out: Array) -> None:
    for j in range(len(out)):
        out[j] += x[j]


@compiled
def layer_forward(weight: Array, gates: Array, cells: Array, hidden: Array) -> None:
    """One LSTM layer. `gates` (batch, steps, 4 x width) arrives holding the input's share and the biases."""
    for b in range(gates.shape[0]):
        for t in range(gates.shape[1]):
            add_product(hidden[b, t], weight, gates[b, t])
            cell_forward(gates[b, t], cells[b, t], cells[b, t + 1], hidden[b, t + 1])


@compiled
def layer_backward(
    weight: Array, gates: Array, cells: Array, d_out: Array, d_hidden: Array, d_cell: Array, d_gates: Array
) -> None:
    """`d_out` is (batch, steps, width). `d_hidden` and `d_cell` (batch, width) are of the last state."""
    for b in range(gates.shape[0]):
        for t in range(gates.shape[1] - 1, -1, -1):
            add(d_out[b, t], d_hidden[b])
            cell_backward(gates[b, t], cells[b, t], cells[b, t + 1], d_hidden[b], d_cell[b], d_gates[b, t])
            add_dots(weight, d_gates[b, t], d_hidden[b])


@compiled
def decoder_forward(
    weights: tuple[Array, ...], keys: Array, cells: Array, hidden: Array, values: tuple[Array, ...]
) -> None:
    """One video. `keys` is (width, steps), or empty for no attention.

    A state holds both layers side by side. The `values` have a row for each step, and arrive as their biases.
    """
    feedback, input1, hidden1, input2, hidden2, query = weights
    inputs, gates1, gates2, queries, attention = values
    n = len(feedback)
    for t in range(len(inputs)):
        if t:
            add_product(hidden[t, n:], feedback, inputs[t, :n])
        if keys.size:
            add_product(hidden[t], query, queries[t])
            add_product(queries[t], keys, attention[t])
            softmax(attention[t])
            add_dots(keys, attention[t], inputs[t, n:])
        add_product(hidden[t, :n], hidden1, gates1[t])
        add_product(inputs[t], input1, gates1[t])
        cell_forward(gates1[t], cells[t, :n], cells[t + 1, :n], hidden[t + 1, :n])
        add_product(hidden[t, n:], hidden2, gates2[t])
        add_product(hidden[t + 1, :n], input2, gates2[t])
        cell_forward(gates2[t], cells[t, n:], cells[t + 1, n:], hidden[t + 1, n:])


@compiled
def decoder_backward(
    weights: tuple[Array, ...],
    keys: Array,
    cells: Array,
    values: tuple[Array, ...],
    d_out: Array,
    d_hidden: Array,
    d_cell: Array,
    d_values: tuple[Array, ...],
) -> None:
    """Fills `d_values`, and the gradients of the starting state. All of them arrive as zeros."""
    feedback, input1, hidden1, input2, hidden2, query = weights
    _, gates1, gates2, _, attention = values
    d_inputs, d_gates1, d_gates2, d_queries, d_logits = d_values
    n = len(feedback)
    for t in range(len(d_out) - 1, -1, -1):
        add(d_out[t], d_hidden[n:])
        cell_backward(gates2[t], cells[t, n:], cells[t + 1, n:], d_hidden[n:], d_cell[n:], d_gates2[t])
        add_dots(input2, d_gates2[t], d_hidden[:n])
        add_dots(hidden2, d_gates2[t], d_hidden[n:])
        cell_backward(gates1[t], cells[t, :n], cells[t + 1, :n], d_hidden[:n], d_cell[:n], d_gates1[t])
        add_dots(input1, d_gates1[t], d_inputs[t])
        add_dots(hidden1, d_gates1[t], d_hidden[:n])
        if keys.size:
            add_product(d_inputs[t, n:], keys, d_logits[t])
            softmax_backward(attention[t], d_logits[t])
            add_dots(keys, d_logits[t], d_queries[t])
            add_dots(query, d_queries[t], d_hidden)
        if t:
            add_dots(feedback, d_inputs[t, :n], d_hidden[n:])
