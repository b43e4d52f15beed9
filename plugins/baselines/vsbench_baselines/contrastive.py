"""Pang et al. (2023), training-free: good frames differ from their neighbours and belong to the video."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from vsbench import Checkpoint, Context, Video
from vsbench.api import Array
from vsbench_baselines.config import ContrastiveConfig
from vsbench_baselines.references import unit_range

_ROWS = 512


def terms(features: Array, neighbours: float) -> tuple[Array, Array]:
    """Each frame's local dissimilarity and global consistency, a block of rows at a time."""
    near = min(len(features), max(2, int(neighbours * len(features))))
    norms = np.einsum("ij,ij->i", features, features)
    local, consistency = np.empty((2, len(features)))
    for first in range(0, len(features), _ROWS):
        rows = slice(first, first + _ROWS)
        distances = np.maximum(norms[rows, None] + norms - 2 * features[rows] @ features.T, 0)
        local[rows] = np.partition(distances, near - 1, axis=1)[:, :near].mean(1)
        consistency[rows] = np.log(np.exp(-2 * distances).mean(1))
    return local, consistency


def score(config: ContrastiveConfig, video: Video) -> Array:
    from scipy.ndimage import gaussian_filter1d

    local, consistency = terms(video.features, config.neighbours)
    return np.asarray(
        gaussian_filter1d(np.exp(unit_range(local) * unit_range(consistency) - 1), config.smoothing)
    )


def fit(train: Sequence[Video], config: ContrastiveConfig, context: Context) -> Iterator[Checkpoint]:
    yield Checkpoint(partial(score, config))
