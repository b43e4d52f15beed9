"""A row's metrics for each fold, seed and test item, and the averages of them."""

import math
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import wraps
from statistics import fmean
from typing import NamedTuple, Self

import numpy as np

from vsbench.io.arrays import Array
from vsbench.leaderboard.measuring import ratio_parts
from vsbench.leaderboard.remembered_tests import remembered
from vsbench.leaderboard.statistics import Estimate, interval

Items = Mapping[str, Mapping[str, float]]
"""One run's values, indexed as [test item][metric]."""


def _per_metric[M, T](method: Callable[[M, str], T]) -> Callable[[M, str], T]:
    """Keeps each metric's result for as long as the instance lives."""

    @wraps(method)
    def call(self: M, metric: str) -> T:
        known: dict[str, T] = vars(self).setdefault(f"{method.__name__} by metric", {})
        if metric not in known:
            known[metric] = method(self, metric)
        return known[metric]

    return call


class Weighted(NamedTuple):
    """One metric of each item, however many folds test it, or of each unit."""

    keys: list[str]
    values: Array
    """(seeds, keys). Their weighted mean is the row's figure."""
    weights: Array

    def at(self, places: Array) -> "Weighted":
        return Weighted([self.keys[each] for each in places], self.values[:, places], self.weights[places])

    def pooled(self, units: Mapping[str, str]) -> "Weighted":
        """Items that have the same unit become one, with their weighted mean and their joint weight."""
        if not (units and self.keys):
            return self
        keys, place = np.unique([units.get(key, key) for key in self.keys], return_inverse=True)
        weights = np.bincount(place, self.weights)
        sums = np.array([np.bincount(place, each * self.weights) for each in self.values])
        return Weighted(keys.tolist(), sums / weights, weights)


@dataclass(frozen=True)
class FoldScores:
    keys: list[str]
    columns: dict[str, Array]
    """Each metric's (seeds, items) values."""

    @classmethod
    def of(cls, runs: Sequence[Items], failed: Collection[str] = ()) -> Self:
        """From one run for each seed. A metric that `failed` anywhere is left out."""
        keys, first = list(runs[0]), next(iter(runs[0].values()))
        names = [name for name in first if name.partition("/")[0] not in failed]
        table = np.array([[[run[key][name] for name in names] for key in keys] for run in runs])
        return cls(keys, dict(zip(names, np.moveaxis(table, 2, 0), strict=True)))

    def terms(self, metric: str) -> tuple[list[str], Array]:
        """The items that have the metric, and their (seeds, items) values, whose mean is the fold's figure.

        For a ratio of means, they are the delta method's terms, so that its interval allows for the baseline.
        """
        names = ratio_parts(metric) if ratio_parts(metric)[0] in self.columns else [metric]
        if names[0] not in self.columns:
            return [], np.empty((1, 0))
        known = np.flatnonzero(~np.isnan(np.stack([self.columns[name] for name in names])).any((0, 1)))
        values, *baseline = (self.columns[name][:, known] for name in names)
        if baseline and len(known):
            if not (scale := baseline[0].mean()):
                return [], np.empty((1, 0))
            ratio = values.mean() / scale
            values = 100 * (ratio + (values - ratio * baseline[0]) / scale)
        return [self.keys[index] for index in known.tolist()], values


@dataclass(frozen=True, eq=False)
class Measurements:
    """It has no folds for a blank or quoted row."""

    folds: dict[int, FoldScores] = field(default_factory=dict)
    unit_of: Mapping[str, str] = field(default_factory=dict)
    """For items that are not independent of each other, such as clips of one video, what they share."""

    @property
    def keys(self) -> set[str]:
        return {key for fold in self.folds.values() for key in fold.keys}

    @_per_metric
    def mean(self, metric: str) -> float:
        """Over seeds, then a fold's items, then folds. It is NaN if no item has the metric."""
        means = [fmean(_over_seeds(values).tolist()) for _, values in self._terms(metric)]
        return fmean(means) if means else math.nan

    def sd(self, metric: str) -> float:
        """The sample SD over seeds within a fold, averaged over folds. It is NaN if a fold has one seed."""
        means = [values.mean(1) for _, values in self._terms(metric)]
        if min(map(len, means), default=0) < 2:
            return math.nan
        return fmean(float(np.std(each - each[0], ddof=1)) for each in means)

    @_per_metric
    def interval(self, metric: str) -> Estimate:
        keys, values, weights = self.units(metric)
        return remembered(interval, values, weights) if keys else Estimate(*[math.nan] * 4)

    def units(self, metric: str) -> Weighted:
        """The metric as the statistics take it."""
        return self.items(metric).pooled(self.unit_of)

    @_per_metric
    def items(self, metric: str) -> Weighted:
        """If the folds differ in their number of seeds, the spread is that of as many as they all have."""
        folds = self._terms(metric)
        keys = sorted({key for own, _ in folds for key in own})
        place = {key: index for index, key in enumerate(keys)}
        seeds = min((len(values) for _, values in folds), default=1)
        sums, weights = np.zeros((seeds, len(keys))), np.zeros(len(keys))
        for own, values in folds:
            columns, shift = [place[key] for key in own], values.mean(0) - values[:seeds].mean(0)
            sums[:, columns] += (values[:seeds] + shift) / len(own)
            weights[columns] += 1 / len(own)
        return Weighted(keys, sums / weights, weights)

    def by_item(self, metrics: Iterable[str]) -> Iterator[tuple[int, str, dict[str, float]]]:
        """Each fold and item, with these metrics averaged over seeds."""
        for number, fold in self.folds.items():
            absent = np.full((1, len(fold.keys)), np.nan)
            means = {name: _over_seeds(fold.columns.get(name, absent)).tolist() for name in metrics}
            for index, key in enumerate(fold.keys):
                yield number, key, {name: values[index] for name, values in means.items()}

    def on_folds(self, folds: Collection[int]) -> "Measurements":
        if self.folds.keys() <= set(folds):
            return self
        return replace(self, folds={number: fold for number, fold in self.folds.items() if number in folds})

    def on_items(self, keys: Container[str]) -> "Measurements":
        folds = {}
        for number, fold in self.folds.items():
            if kept := [index for index, key in enumerate(fold.keys) if key in keys]:
                columns = {name: values[:, kept] for name, values in fold.columns.items()}
                folds[number] = FoldScores([fold.keys[index] for index in kept], columns)
        return replace(self, folds=folds)

    def joined(self, other: "Measurements") -> "Measurements":
        """With the metrics of `other` too, which are for the same runs."""
        folds = {n: replace(f, columns=f.columns | other.folds[n].columns) for n, f in self.folds.items()}
        return replace(self, folds=folds)

    @_per_metric
    def _terms(self, metric: str) -> list[tuple[list[str], Array]]:
        return [terms for fold in self.folds.values() if (terms := fold.terms(metric))[0]]


def _over_seeds(values: Array) -> Array:
    """The mean of (seeds, items), which is exact where the seeds agree."""
    return np.asarray(values[0] + (values - values[0]).mean(0))
