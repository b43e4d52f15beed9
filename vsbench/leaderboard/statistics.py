"""Intervals and paired tests over videos. Each video is one unit, however many folds test it."""

from functools import lru_cache
from statistics import NormalDist

import numpy as np

from vsbench.api import Array

DRAWS = 4000
LEVEL = 0.05
MOST_RESAMPLED = 5000
"""With more units, the draws would only approximate the normal distribution, so that is used directly."""
_BLOCK = 2**17


@lru_cache(maxsize=4)
def _resamples(units: int) -> list[Array]:
    """(DRAWS, units) in blocks: how often each resample holds each unit. All rows share these draws."""
    rng, blocks = np.random.default_rng(0), []
    for draws in _block_sizes(units):
        picks = rng.integers(units, size=(draws, units)) + units * np.arange(draws)[:, None]
        blocks.append(np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape).astype(np.uint8))
    return blocks


@lru_cache(maxsize=4)
def _signs(units: int) -> list[Array]:
    """(DRAWS, units) of -1 and 1, in blocks."""
    rng = np.random.default_rng(0)
    return [rng.integers(2, size=(draws, units)).astype(np.int8) * 2 - 1 for draws in _block_sizes(units)]


def _block_sizes(units: int) -> list[int]:
    most = _BLOCK // max(units, 1)
    return [min(most, DRAWS - done) for done in range(0, DRAWS, most)]


def _times(blocks: list[Array], columns: Array) -> Array:
    return np.concatenate([block.astype(np.float64) @ columns for block in blocks])


def interval(values: Array, weights: Array) -> tuple[float, float]:
    """The 95% percentile bootstrap interval of a weighted mean."""
    if len(values) > MOST_RESAMPLED:
        mean = float(np.average(values, weights=weights))
        error = float(np.linalg.norm((values - mean) * weights) / weights.sum())
        reach = error * NormalDist().inv_cdf(1 - LEVEL / 2)
        return mean - reach, mean + reach
    sums, totals = _times(_resamples(len(values)), np.column_stack([values * weights, weights])).T
    low, high = np.quantile(sums / totals, [LEVEL / 2, 1 - LEVEL / 2])
    return float(low), float(high)


def paired_p(differences: Array, weights: Array) -> float:
    """The two-sided p-value of a weighted mean difference, by flipping each video's sign at random."""
    terms = differences * weights
    if len(terms) > MOST_RESAMPLED and len(terms := terms[terms != 0]) > MOST_RESAMPLED:
        tails = 2 * NormalDist().cdf(-abs(terms.sum()) / np.linalg.norm(terms))
        return max(tails, 1 / (1 + DRAWS))
    extreme = np.abs(_times(_signs(len(terms)), terms)) >= abs(terms.sum()) - 1e-12
    return float((1 + extreme.sum()) / (1 + DRAWS))


def holm(p_values: Array) -> Array:
    """Holm's correction of p-values, for making several tests at once."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
