"""Finds videos that a dataset holds twice."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import combinations

import numpy as np

from vsbench.io.arrays import ROUNDING, Array, is_copy


def near_copies(features: Mapping[str, Array]) -> list[tuple[str, str]]:
    """Pairs whose unit features differ only by rounding or a last step. Placeholder features don't count."""
    by_shape = defaultdict(list)
    for name, rows in features.items():
        if (rows != rows[0]).any():
            by_shape[rows.shape].append(name)
    pairs = []
    for (steps, dim), own in list(by_shape.items()):
        names = own + by_shape.get((steps + 1, dim), [])
        firsts = np.array([features[name][0] for name in names])
        for index, name in enumerate(own):
            alike = np.abs(firsts[index + 1 :] - firsts[index]).max(1, initial=0) < ROUNDING
            others = (names[index + 1 + offset] for offset in np.flatnonzero(alike))
            pairs += [(name, other) for other in others if is_copy(features[name], features[other])]
    return pairs


def exact_copies(checksums: Mapping[str, str]) -> list[tuple[str, str]]:
    """For a dataset that is too large to hold."""
    same = defaultdict(list)
    for name, checksum in checksums.items():
        same[checksum].append(name)
    return [pair for names in same.values() for pair in combinations(names[:100], 2)]
