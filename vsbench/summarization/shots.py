"""Kernel temporal segmentation (Potapov et al., 2014) with a linear kernel on unit-length features."""

import heapq
import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vsbench.io.arrays import Array

FRAMES_PER_SHOT = 150
EXACT_STEPS = 1500
"""Videos up to this length get the full dynamic programme."""
LONGEST_SHOT = 512
"""In longer videos no shot has more steps than this, unless the count is too low to allow it."""
_BLOCK = 256
_EVENNESS = 1e-10  # times a shot's squared length: breaks ties, as in a still picture, towards equal shots


def default_count(n_frames: int) -> int:
    """The number of shots that the standard files give a video of this length."""
    return math.ceil(n_frames / FRAMES_PER_SHOT)


def shots_from_cuts(cuts: Array, n_frames: int) -> Array:
    """(shots, 2) first and last frames, from the frames at which every shot but the first starts."""
    return np.column_stack([np.append(0, cuts), np.append(cuts, n_frames) - 1])


def find_shots(features: Array, count: int | None = None) -> Array:
    """(shots,) the first step of each shot. Without a count, Potapov's penalty chooses it."""
    steps = len(features)
    if count is not None and not 1 < count < steps:
        return np.arange(1 if count <= 1 else steps)
    if steps <= EXACT_STEPS:
        return _exact(_scatters(features, steps), count)
    if count is None:
        return _relaxed_penalty(_scatters(features, LONGEST_SHOT))
    return _relaxed_count(_scatters(features, min(steps, max(LONGEST_SHOT, 4 * steps // count))), count)


def _penalty(cuts: int, steps: int) -> float:
    """Potapov's penalty, times the number of steps so that it adds to the scatter."""
    return cuts / 2 * (math.log(steps / max(cuts, 1)) + 1)


def _scatters(features: Array, longest: int) -> Array:
    """(steps, longest): entry [e, l] is the scatter of the l + 1 steps that end with step e, or infinity."""
    steps = len(features)
    sums = np.zeros((steps + 1, features.shape[1]))
    centred = features - features.mean(0, dtype=np.float64)
    np.cumsum(centred, axis=0, out=sums[1:])
    squares = np.append(0, np.cumsum(np.einsum("ij,ij->i", centred, centred)))
    lengths = np.arange(1, longest + 1)
    table = np.empty((steps, longest))
    for first in range(0, steps, _BLOCK):
        ends = np.arange(first, min(first + _BLOCK, steps))[:, None] + 1
        low = max(0, first + 1 - longest)
        near = sums[low : ends[-1, 0] + 1] - sums[first]
        norms = np.einsum("ij,ij->i", near, near)
        starts = np.maximum(ends - lengths, low)
        products = np.take_along_axis(near[first + 1 - low :] @ near.T, starts - low, axis=1)
        spread = (norms[ends - low] + norms[starts - low] - 2 * products) / lengths
        scatter = squares[ends] - squares[starts] - spread
        table[first : first + _BLOCK] = np.where(ends >= lengths, scatter, np.inf)
    table += _EVENNESS * lengths**2
    return table


def _exact(table: Array, count: int | None) -> Array:
    """Add one shot at a time to the best segmentation of every prefix."""
    steps = len(table)
    padded = np.full(2 * steps, np.inf)  # padded[steps - 1 + e] is the least scatter of the first e steps
    padded[steps - 1] = 0
    earlier = sliding_window_view(padded[::-1], steps)[:0:-1]
    rows, choices, totals = np.arange(steps), [], [np.inf]
    for cuts in range(count or steps):
        if count is None and _penalty(cuts, steps) >= min(totals):
            break
        costs = table + earlier
        choices.append(costs.argmin(1))
        padded[steps - 1], padded[steps:] = np.inf, costs[rows, choices[-1]]
        totals.append(padded[-1] + _penalty(cuts, steps))
    starts = [steps]
    for choice in reversed(choices[: count or int(np.argmin(totals))]):
        starts.append(starts[-1] - 1 - choice[starts[-1] - 1])
    return np.array(starts[:0:-1])


def _priced(table: Array, price: float) -> tuple[Array, float]:
    """The best shot starts, and their scatter, when each shot costs `price`. It is optimal for that count."""
    steps, longest = table.shape
    best = np.full(steps + longest, np.inf)  # backwards, so that each step reads a plain slice
    best[steps] = 0
    choice = []
    for end in range(steps):
        costs = table[end] + best[steps - end : steps - end + longest]
        choice.append(int(costs.argmin()))
        best[steps - end - 1] = costs[choice[-1]] + price
    starts = [steps]
    while starts[-1]:
        starts.append(starts[-1] - 1 - choice[starts[-1] - 1])
    edges = np.array(starts[::-1])
    return edges[:-1], float(table[edges[1:] - 1, np.diff(edges) - 1].sum())


def _relaxed_count(table: Array, count: int) -> Array:
    """Search for the price that gives `count` shots. Where none does, split the nearest result below."""
    steps = len(table)
    (few, few_scatter), many, many_scatter = _priced(table, steps), steps, float(table[:, 0].sum())
    while len(few) < count:
        starts, scatter = _priced(table, (few_scatter - many_scatter) / (many - len(few)))
        if not len(few) < len(starts) < many:
            break
        if len(starts) <= count:
            few, few_scatter = starts, scatter
        else:
            many, many_scatter = len(starts), scatter

    def best_split(first: int, end: int) -> tuple[float, int, int, int]:
        cuts = np.arange(first + 1, end)
        change = table[cuts - 1, cuts - 1 - first] + table[end - 1, end - 1 - cuts]
        change -= table[end - 1, end - 1 - first]
        return (
            (change.min(), first, int(cuts[change.argmin()]), end) if len(cuts) else (np.inf, first, 0, end)
        )

    shots = [best_split(first, end) for first, end in zip(few, [*few[1:], steps], strict=True)]
    heapq.heapify(shots)
    while len(shots) < count:
        _, first, cut, end = heapq.heappop(shots)
        heapq.heappush(shots, best_split(first, cut))
        heapq.heappush(shots, best_split(cut, end))
    return np.sort([first for _, first, _, _ in shots])


def _relaxed_penalty(table: Array) -> Array:
    """Price shots at the penalty's slope, again and again. The count rises to the first minimum."""
    starts = np.zeros(1, int)
    while True:
        more, _ = _priced(table, math.log(len(table) / max(len(starts) - 1, 1)) / 2)
        if len(more) <= len(starts):
            return more
        starts = more
