"""Intervals and paired tests, as pure functions of arrays.

Chance enters a figure through the videos that were tested, and through the seeds, each of which moves all
videos together. So a row is a (seeds, units) array, where a unit is one video, however many folds test it.
Each unit has a weight, and the row's figure is the weighted mean.
"""

import math
from typing import NamedTuple

import numpy as np

from vsbench.io.arrays import Array

LEVEL = 0.05
FEWEST_UNITS = 5
"""With fewer, an interval would rest on little but the assumption that the values are normal."""
ROUNDING = 1e-9
"""The least standard error, so that rows which differ only by rounding are not told apart."""


class Estimate(NamedTuple):
    """A mean, its interval, and the p-value of its being zero. With too few units, the last three are NaN."""

    mean: float
    low: float
    high: float
    p_value: float


class _Spread(NamedTuple):
    """Two variances of one row's mean."""

    over_seeds: float
    """From how much the seeds' own means differ."""
    residual: float
    """The part of that which differs from unit to unit, and so is in the variance over units too."""
    freedom: int


def interval(values: Array, weights: Array) -> Estimate:
    """The weighted mean of (seeds, units) values, with its 95% interval."""
    return paired_test(values, np.zeros((1, len(weights))), weights)


def paired_test(first: Array, second: Array, weights: Array, tests: int = 1) -> Estimate:
    """The first row minus the second, by Student's t. Each may have its own number of seeds.

    The variance is that of the gaps over units, plus each row's main effect of seeds in a two-way analysis.
    If this is one of several `tests`, the interval and the p-value allow for all of those
    (Bonferroni's correction). The interval excludes zero exactly when the p-value is under LEVEL.
    """
    from scipy.special import stdtr, stdtrit

    shares, gaps = weights / weights.sum(), first.mean(0) - second.mean(0)
    mean = float(gaps @ shares)
    if len(gaps) < FEWEST_UNITS:
        return Estimate(mean, math.nan, math.nan, math.nan)
    over_units = max(float(_variance_of_mean(gaps, shares)), ROUNDING**2)
    spreads = [_spread(values, shares) for values in (first, second) if len(values) > 1]
    error = math.sqrt(over_units + sum(max(0, each.over_seeds - each.residual) for each in spreads))
    freedom = _freedom(over_units, 1 / (shares @ shares) - 1, spreads)
    reach = float(error * stdtrit(freedom, 1 - LEVEL / tests / 2))
    p_value = min(1.0, float(2 * tests * stdtr(freedom, -abs(mean) / error)))
    return Estimate(mean, mean - reach, mean + reach, p_value)


def _variance_of_mean(values: Array, shares: Array) -> Array:
    """Of the weighted mean over the last axis. With equal shares, it is the sample variance / units."""
    deviations = values - (values @ shares)[..., None]
    return np.asarray(deviations**2 @ (shares**2 / (1 - shares)))


def _spread(values: Array, shares: Array) -> _Spread:
    seeds, deviations = len(values), values - values.mean(0)
    over_seeds, residual = ((deviations @ shares) ** 2).sum(), _variance_of_mean(deviations, shares).sum()
    return _Spread(over_seeds / seeds / (seeds - 1), residual / seeds / (seeds - 1), seeds - 1)


def _freedom(over_units: float, of_units: float, spreads: list[_Spread]) -> float:
    """Satterthwaite's degrees of freedom, with each variance over seeds at its upper 75% confidence limit.

    A few seeds often agree by luck. Taken at face value, they would then shrink the variance and raise the
    degrees of freedom at once, which doubles the false alarms against a deterministic row.
    """
    from scipy.special import chdtri

    total, uncertainty = over_units, over_units**2 / of_units
    for over_seeds, residual, freedom in spreads:
        most = over_seeds * freedom / chdtri(freedom, 0.75)
        total += max(0, most - residual)
        uncertainty += most**2 / freedom
    return max(total**2 / uncertainty, min([of_units, *(each.freedom for each in spreads)]))
