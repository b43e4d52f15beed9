"""Fewer dimensions for a network that is as wide as its features, so that it trains sooner."""

from collections.abc import Sequence

import numpy as np

from vsbench import Array, UserError, Weights

BASIS = "basis"


def principal_basis(videos: Sequence[Array], width: int, seed: int) -> Weights:
    """The (dim, width) map that best keeps the rows' dot products, or nothing if `width` is 0."""
    if not width:
        return {}
    if width > (dim := videos[0].shape[1]):
        raise UserError(f"width={width} is more than the features' {dim} dimensions.")
    components = np.linalg.eigh(sum((rows.T @ rows).astype(np.float64) for rows in videos))[1][:, -width:]
    # Unrotated, one coordinate would hold most of each row, and dropout would erase it.
    rotation = np.linalg.qr(np.random.default_rng(seed).standard_normal((width, width)))[0]
    return {BASIS: (components @ rotation).astype(np.float32)}


def narrowed(rows: Array, basis: Weights) -> Array:
    return rows @ basis[BASIS] if basis else rows
