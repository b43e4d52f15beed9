"""Fewer dimensions for a network that is as wide as its features, so that it trains sooner."""

from collections.abc import Iterable

import numpy as np

from vsbench import Array, UserError, Weights
from vsbench.compute import principal_axes

BASIS = "basis"


def principal_basis(videos: Iterable[Array], width: int, seed: int) -> Weights:
    """The (dim, width) map that best keeps the rows' dot products, or nothing if `width` is 0."""
    if not width:
        return {}
    axes = principal_axes(videos)
    if width > len(axes):
        raise UserError(f"width={width} is more than the features' {len(axes)} dimensions.")
    # Unrotated, one coordinate would hold most of each row, and dropout would erase it.
    rotation = np.linalg.qr(np.random.default_rng(seed).standard_normal((width, width)))[0]
    return {BASIS: (axes[:, width - 1 :: -1] @ rotation).astype(np.float32)}


def narrowed(rows: Array, basis: Weights) -> Array:
    return rows @ basis[BASIS] if basis else rows
