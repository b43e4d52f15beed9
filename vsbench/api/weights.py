"""Weights are stored as arrays. A method that gave a torch `state_dict` gets tensors back."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from vsbench.io.arrays import Array, Weights


def is_tensor(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def is_state_dict(weights: Mapping[str, Any]) -> bool:
    return any(map(is_tensor, weights.values()))


def as_array(value: Any) -> Array:
    """A tensor on any device, as an array. NumPy has no bfloat16, and float32 holds it exactly."""
    if is_tensor(value):
        value = (value.float() if str(value.dtype) == "torch.bfloat16" else value).detach().cpu()
    return np.asarray(value)


def snapshot(weights: Mapping[str, Any]) -> dict[str, Array]:
    """A copy that further training leaves as it is."""
    return {name: as_array(value).copy() for name, value in weights.items()}


def as_given(arrays: Weights, state_dict: bool) -> Mapping[str, Any]:
    """Stored arrays in the form that the method gave them. Tensors are on the CPU."""
    if not state_dict:
        return arrays
    from vsbench.compute import tensor

    return {name: tensor(array, "cpu") for name, array in arrays.items()}
