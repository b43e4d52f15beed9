"""Intervals and paired tests over videos. Each video is one unit, however many folds test it."""

import numpy as np

from vsbench.api import Array

DRAWS = 4000
LEVEL = 0.05


def interval(values: Array, weights: Array) -> tuple[float, float]:
    """The 95% percentile bootstrap interval of a weighted mean."""
    picks = np.random.default_rng(0).integers(len(values), size=(DRAWS, len(values)))
    means = (values * weights)[picks].sum(1) / weights[picks].sum(1)
    low, high = np.quantile(means, [LEVEL / 2, 1 - LEVEL / 2])
    return float(low), float(high)


def paired_p(differences: Array, weights: Array) -> float:
    """The two-sided p-value of a weighted mean difference, by flipping each video's sign at random."""
    terms = differences * weights
    signs = np.random.default_rng(0).integers(2, size=(DRAWS, len(terms))) * 2.0 - 1
    extreme = np.abs(signs @ terms) >= abs(terms.sum()) - 1e-12
    return float((1 + extreme.sum()) / (1 + DRAWS))


def holm(p_values: Array) -> Array:
    """Holm's correction of p-values, for making several tests at once."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
