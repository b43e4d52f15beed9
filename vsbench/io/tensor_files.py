"""Named arrays in a safetensors file, with a checksum."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from vsbench.io.arrays import Array, Weights
from vsbench.io.errors import DamagedFile
from vsbench.io.files import digest, write_atomically


def write_tensors(path: Path, arrays: Weights, about: Mapping[str, str]) -> None:
    plain = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    write_atomically(path, save(plain, {**about, "checksum": digest(plain)}))


def read_tensors(path: Path) -> tuple[dict[str, Array], dict[str, str]]:
    try:
        with safe_open(path, "numpy") as file:
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            about = file.metadata() or {}
    except (SafetensorError, TypeError) as error:
        raise DamagedFile(f"{path} is damaged, or is not a safetensors file ({error}).") from error
    if about.get("checksum") != digest(arrays):
        raise DamagedFile(f"{path} is damaged, or was not written by vsbench.")
    return arrays, about
