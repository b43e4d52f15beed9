"""Replays a training step as a CUDA graph, so that a card doesn't wait for Python to launch each kernel."""

from collections.abc import Callable

import torch
from torch import Tensor


class Graph:
    """One recording of a step, with the tensors that it reads and writes."""

    def __init__(self, step: Callable[..., Tensor], inputs: tuple[Tensor, ...], like: "Graph | None") -> None:
        self.inputs = [each.clone() for each in inputs]
        self.graph = torch.cuda.CUDAGraph()
        # Replays never overlap, and each result is copied at once, so a step's graphs share their memory.
        with torch.cuda.graph(self.graph, pool=like.graph.pool() if like else None):
            self.output = step(*self.inputs)

    def replay(self, inputs: tuple[Tensor, ...]) -> Tensor:
        for recorded, given in zip(self.inputs, inputs, strict=True):
            recorded.copy_(given)
        self.graph.replay()
        return self.output.clone()


class Graphs:
    """Runs one kind of step. On a GPU, it records the second step with inputs of each shape, and replays it.

    The step's arguments must be tensors. Whatever else it reads or changes must stay at the same address, so
    update in place. It must not read a tensor's values in Python, as `item` and `if` do.
    """

    def __init__(self) -> None:
        self.seen: set[object] = set()
        self.recorded: dict[object, Graph] = {}

    def run(self, step: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
        shapes = tuple(each.shape for each in inputs)
        if not inputs[0].is_cuda or shapes not in self.seen:
            self.seen.add(shapes)  # the first step lets the optimiser and the libraries set themselves up
            return step(*inputs)
        if shapes not in self.recorded:
            self.recorded[shapes] = Graph(step, inputs, next(iter(self.recorded.values()), None))
        return self.recorded[shapes].replay(inputs)
