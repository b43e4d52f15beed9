"""Replays a module's loop over steps as one CUDA graph. Otherwise a GPU waits for Python at every step."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

MOST_RECORDINGS = 128
"""For each module. Each holds memory on the card, so inputs of further shapes run in the usual way."""


@dataclass
class _Recordings:
    pool: Any
    """The memory that they share, which is why each call spoils the backward pass of the one before."""
    graphs: dict[object, Callable[..., Tensor]] = field(default_factory=dict)
    calls: int = 0


_RECORDINGS = WeakKeyDictionary[nn.Module, _Recordings]()


def replay(module: nn.Module, *inputs: Tensor) -> Tensor:
    """`module(*inputs)`. On a GPU its kernels are recorded once for each shape, and then replayed.

    The module must return one tensor, change no state, and never read a tensor's value in Python.
    """
    if not (inputs[0].is_cuda and torch.cuda.is_initialized()) or torch.is_autocast_enabled("cuda"):
        return module(*inputs)  # type: ignore[no-any-return]
    own = _RECORDINGS.setdefault(module, _Recordings(torch.cuda.graph_pool_handle()))
    weights = dict(module.named_parameters())
    tensors = [each.view_as(each) for each in (*inputs, *weights.values())]
    learning = [each.requires_grad and torch.is_grad_enabled() for each in tensors]
    key = module.training, *learning, *((each.shape, each.dtype) for each in tensors)

    def call(*given: Tensor) -> Any:
        named = dict(zip(weights, given[len(inputs) :], strict=True))
        return torch.func.functional_call(module, named, given[: len(inputs)])

    if key not in own.graphs:
        if len(own.graphs) == MOST_RECORDINGS:
            return module(*inputs)  # type: ignore[no-any-return]
        # A replay copies its inputs into these. The weights stay where they are, and need no copy.
        places = [*(each.detach().clone() for each in inputs), *(each.detach() for each in weights.values())]
        samples = tuple(each.requires_grad_(learns) for each, learns in zip(places, learning, strict=True))
        own.graphs[key] = torch.cuda.make_graphed_callables(  # type: ignore[assignment]
            call, samples, num_warmup_iters=1, allow_unused_input=True, pool=own.pool
        )
    number = own.calls = own.calls + 1

    def refuse_if_spoiled(_: Tensor) -> None:
        if own.calls != number:
            raise RuntimeError(f"{type(module).__name__} was replayed again before this backward pass")

    # The next replay overwrites the result and the gradients, so callers get copies.
    result = own.graphs[key](*tensors).clone()
    if result.requires_grad:
        result.register_hook(refuse_if_spoiled)
        for each in filter(lambda each: each.requires_grad, tensors):
            each.register_hook(lambda gradient: None if gradient is None else gradient.clone())
    return result
