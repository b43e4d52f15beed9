"""A linear summarizer learns the teacher's ranks over all training videos."""

from collections.abc import Callable, Sequence

import numpy as np

from vsbench import Array


def centred(features: Array) -> Array:
    return np.asarray(features - features.mean(0, dtype=np.float64))


def distil(
    features_of: Callable[[int], Array], targets: Sequence[Array], ridge: float
) -> tuple[Array, float]:
    """The (dim,) ridge regression from centred features to (steps,) targets, and its transfer.

    The transfer is the mean correlation with a video's target when that target is left out of the fit, or 0
    if that is negative. Videos are read one at a time.
    """
    scatter, moments = np.zeros((features_of(0).shape[1],) * 2), []
    for index, target in enumerate(targets):
        features = centred(features_of(index)).astype(np.float32)
        scatter += features.T @ features
        moments.append(target @ features)
    scatter += (ridge * scatter.trace() + 1e-9) * np.eye(len(scatter))
    # The solution is linear in the targets, so it is a sum with one term for each video.
    terms: Array = np.linalg.solve(scatter, np.transpose(moments)).T
    direction, correlations = terms.sum(0), []
    for index, (target, term) in enumerate(zip(targets, terms, strict=True)):
        held_out = centred(features_of(index)) @ (direction - term)
        correlations.append(held_out @ target / (np.linalg.norm(held_out) * np.linalg.norm(target) or 1))
    return direction, max(float(np.mean(correlations)), 0.0)
