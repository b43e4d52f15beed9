"""Packs a training's inputs for a server. Arrays travel apart, so that each is sent only once."""

import io
import pickle
from collections.abc import Mapping
from typing import Any

import cloudpickle
import numpy as np

from vsbench.io.arrays import Array

Arrays = dict[int, Array]
"""By their `id` in the launcher, which must keep them alive for as long as the server has them."""


def pack(value: object) -> tuple[bytes, Arrays]:
    arrays: Arrays = {}

    class Packer(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, each: Any) -> int | None:
            if type(each) is np.ndarray and not each.dtype.hasobject:
                return id(arrays.setdefault(id(each), each))
            return None

    Packer(buffer := io.BytesIO(), protocol=4).dump(value)
    return buffer.getvalue(), arrays


def unpack(packed: bytes, arrays: Mapping[int, Array]) -> Any:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, key: int) -> Array:
            return arrays[key]

    return Unpacker(io.BytesIO(packed)).load()
