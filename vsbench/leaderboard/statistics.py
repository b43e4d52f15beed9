"""Intervals and paired tests over videos. Each video is one unit, however many folds test it."""

from functools import lru_cache

import numpy as np

from vsbench.api import Array

DRAWS = 4000
LEVEL = 0.05


@lru_cache(maxsize=1)
def _resamples(units: int) -> Array:
    """(DRAWS, units) how often each resample holds each unit. All rows and metrics share these draws."""
    picks = np.random.default_rng(0).integers(units, size=(DRAWS, units))
    counts = np.empty(picks.shape)
    for row, drawn in zip(counts, picks, strict=True):
        row[:] = np.bincount(drawn, minlength=units)
    return counts


@lru_cache(maxsize=1)
def _signs(units: int) -> Array:
    """(DRAWS, units) of -1 and 1."""
    return np.random.default_rng(0).integers(2, size=(DRAWS, units)).astype(np.int8) * 2 - 1


def interval(values: Array, weights: Array) -> tuple[float, float]:
    """The 95% percentile bootstrap interval of a weighted mean."""
    counts = _resamples(len(values))
    means = counts @ (values * weights) / (counts @ weights)
    low, high = np.quantile(means, [LEVEL / 2, 1 - LEVEL / 2])
    return float(low), float(high)


def paired_p(differences: Array, weights: Array) -> float:
    """The two-sided p-value of a weighted mean difference, by flipping each video's sign at random."""
    terms = differences * weights
    extreme = np.abs(_signs(len(terms)) @ terms) >= abs(terms.sum()) - 1e-12
    return float((1 + extreme.sum()) / (1 + DRAWS))


def holm(p_values: Array) -> Array:
    """Holm's correction of p-values, for making several tests at once."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
