"""Label-free signals that methods in several plugins build on."""

import numpy as np

from vsbench.api.video import Video
from vsbench.io.arrays import Array

_ROWS = 512


def unit_range(values: Array) -> Array:
    """Scaled to 0..1. Values that differ only by rounding all become 0.5."""
    span = np.ptp(values)
    return np.asarray((values - values.min()) / span) if span > 1e-5 else np.full(len(values), 0.5)


def standardised(values: Array) -> Array:
    """With mean 0 and SD 1. Values that differ only by rounding all become 0."""
    spread = values.std()
    return np.asarray((values - values.mean()) / spread if spread > 1e-6 else 0 * values)


def distance_from_ends(video: Video) -> Array:
    """(steps,) steps to the nearer end of the video."""
    steps = np.arange(video.steps)
    return np.minimum(steps, steps[::-1])


def shot_length(video: Video) -> Array:
    """(steps,) the frames in each step's shot."""
    return np.asarray(video.shot_lengths[video.shot_of_step])


def mean_ranks(values: Array) -> Array:
    """Each value's rank, from 1. Ties share their mean rank."""
    order, ranks = np.argsort(values), np.empty(len(values))
    ordered = np.asarray(values)[order]
    ranks[order] = (ordered.searchsorted(ordered) + ordered.searchsorted(ordered, "right") + 1) / 2
    return ranks


def blind_ranks(video: Video) -> Array:
    """(2, steps) each step's rank by its distance from the nearer end, and by the shortness of its shot."""
    return np.stack([mean_ranks(distance_from_ends(video)), mean_ranks(-shot_length(video))])


def contrastive_terms(features: Array, neighbours: float) -> tuple[Array, Array]:
    """Pang et al.'s local dissimilarity and global consistency of each frame, a block of rows at a time."""
    near = min(len(features), max(2, int(neighbours * len(features))))
    norms = np.einsum("ij,ij->i", features, features)
    local, consistency = np.empty((2, len(features)))
    for first in range(0, len(features), _ROWS):
        rows = slice(first, first + _ROWS)
        distances = np.maximum(norms[rows, None] + norms - 2 * features[rows] @ features.T, 0)
        local[rows] = np.partition(distances, near - 1, axis=1)[:, :near].mean(1)
        consistency[rows] = np.log(np.exp(-2 * distances).mean(1))
    return local, consistency


def contrast(features: Array, neighbours: float = 0.1, smoothing: float = 1.0) -> Array:
    """(steps,) high for frames that differ from their nearest neighbours and yet belong to the video."""
    from scipy.ndimage import gaussian_filter1d

    local, consistency = map(unit_range, contrastive_terms(features, neighbours))
    return np.asarray(gaussian_filter1d(np.exp(local * consistency - 1), smoothing))
