"""Principal components of more rows than fit in memory."""

from collections.abc import Iterable

import numpy as np

from vsbench.io.arrays import Array


def principal_axes(blocks: Iterable[Array]) -> Array:
    """(dim, dim), with one axis in each column and the strongest first, from (rows, dim) blocks.

    No mean is subtracted, so the first axes are those that best keep the rows' dot products.
    """
    scatter = sum((rows.T @ rows).astype(np.float64) for rows in blocks)
    return np.linalg.eigh(scatter)[1][:, ::-1]
