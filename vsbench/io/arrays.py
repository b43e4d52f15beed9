"""Array types, and helpers for frame features."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Weights = Mapping[str, Array]


ROUNDING = 0.01
"""The farthest that saving in 16 bits, as float16 or bfloat16, moves a unit vector, with room to spare."""


@dataclass(frozen=True, slots=True)
class LazyArray:
    """Stands for an array that stays on disk. `read` is called each time that it is needed."""

    read: Callable[[], Array]
    shape: tuple[int, ...]
    checksum: str
    """A hash of its content, which goes into jobs' ids in its place."""


def loaded(array: Array | LazyArray) -> Array:
    if not isinstance(array, LazyArray):
        return array
    values = array.read()
    values.setflags(write=False)
    return values


def unit_length(features: Array) -> Array:
    wide = features.astype(np.float64)
    norms = np.linalg.norm(wide, axis=1, keepdims=True)
    wide /= np.where(norms > 0, norms, 1)
    return wide.astype(np.float32)


def is_copy(features: Array, other: Array) -> bool:
    """Whether two videos' unit-length features differ only by rounding, or by a last step."""
    if features.shape[1] != other.shape[1] or abs(len(features) - len(other)) > 1:
        return False
    # The first step settles nearly every pair.
    ends = (1, min(len(features), len(other)))
    return all(np.linalg.norm(features[:end] - other[:end], axis=1).max() < ROUNDING for end in ends)
