"""Reads NumPy's .npz archives. It loads no pickles."""

from pathlib import Path
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from vsbench.io.arrays import Array
from vsbench.io.errors import user_errors


def read_npz(path: Path, *names: str) -> dict[str, Array]:
    """Those of the named arrays that it has, or all of its arrays."""
    # A damaged archive raises whatever zipfile, zlib or NumPy's header parser meets first.
    with user_errors(path, Exception), path.open("rb") as raw, np.load(raw) as archive:
        return {name: archive[name] for name in names or archive if name in archive}


def peek_npz(path: Path, name: str) -> tuple[tuple[int, ...], dict[str, int]]:
    """One array's shape, and the CRC-32 of each array. It reads only headers."""
    with user_errors(path, Exception), ZipFile(path) as archive:
        checksums = {each.filename.removesuffix(".npy"): each.CRC for each in archive.infolist()}
        if name not in checksums:
            raise ValueError(f"it has no array `{name}`")
        with archive.open(f"{name}.npy") as file:
            is_first_version = npy.read_magic(file) == (1, 0)
            shape, _, _ = (npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0)(file)
    return shape, checksums
