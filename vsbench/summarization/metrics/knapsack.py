"""From scores to the shots of a summary."""

import numpy as np

from vsbench.io.arrays import Array

_CACHE_CELLS = 2**15


def budget_frames(n_frames: int, budget: float) -> int:
    return int(budget * n_frames + 1e-9)


def budget_notes(name: str, lengths: Array, budget: float, n_frames: int | None = None) -> list[str]:
    """A note, if a video with shots of these lengths can only get an empty summary."""
    room = budget_frames(n_frames or int(lengths.sum()), budget)
    why = f"no shot fits its budget of {room} frames (the shortest has {lengths.min()})"
    note = f"{name} scores F = 0: {why}."
    return [note] if lengths.min() > room else []


class ShotMeans:
    """Averages per-step scores over each shot's frames. A score holds from its pick to the next."""

    def __init__(self, picks: Array, shots: Array) -> None:
        """`shots` is (shots, 2) first and last frames. They may overlap."""
        # A piece is a stretch of frames with one step, which no shot starts or ends within.
        edges = np.union1d(picks, np.append(shots[:, 0], shots[:, 1] + 1))
        first, end = edges.searchsorted(shots[:, 0]), edges.searchsorted(shots[:, 1] + 1)
        self._first = (end - first).cumsum() - (end - first)
        pieces = np.arange((end - first).sum()) + (first - self._first).repeat(end - first)
        self._step = np.maximum(np.searchsorted(picks, edges[pieces], "right") - 1, 0)
        self._frames = np.diff(edges)[pieces].astype(np.float64)
        self.lengths = shots[:, 1] - shots[:, 0] + 1

    def __call__(self, scores: Array) -> Array:
        """(sets, steps) to (sets, shots), in float64."""
        pieces = scores[:, self._step]
        means = np.add.reduceat(pieces * self._frames, self._first, axis=1) / self.lengths
        # Equal scores must tie exactly, and rounding could otherwise move a constant shot's mean.
        lowest, highest = (pick.reduceat(pieces, self._first, axis=1) for pick in (np.minimum, np.maximum))
        return np.asarray(np.minimum(np.maximum(means, lowest), highest))


def knapsack(values: Array, weights: Array, capacity: int) -> Array:
    """The exact 0/1 choice for each row of `values` (sets, items), as booleans of the same shape.

    On a tie the earlier item wins: going back from the last, one is taken only if it strictly helps.
    """
    chosen, possible = np.zeros(values.shape, bool), _possible(values, weights, capacity)
    together = max(1, _CACHE_CELLS // (capacity + 1))
    with np.errstate():  # which restores the buffer's size
        np.setbufsize(16)  # with a large buffer NumPy copies slices of short rows, which takes twice as long
        for first in range(0, len(values), together):
            rows = slice(first, first + together)
            items = np.flatnonzero(possible[rows].any(0))
            chosen[rows, items] = _solve(values[rows, items], weights[items].tolist(), capacity)
    return chosen


def _possible(values: Array, weights: Array, capacity: int) -> Array:
    """(sets, items) false for items that no best choice holds. Leaving them out changes no sum or tie.

    Give room a price. No choice is then worth more than the capacity's price plus its items' profits
    (Dembo and Hammer, 1980). An item is out if that bound falls below what a greedy choice is worth.
    """
    fits = weights <= capacity
    gains = np.maximum(values, 0, dtype=np.float64) * fits
    density = gains / np.maximum(weights, 1)
    order, rows = np.argsort(-density, axis=1), np.arange(len(values))[:, None]
    taken = weights[order].cumsum(1) <= capacity
    price = np.max(density[rows, order] * ~taken, 1, keepdims=True, initial=0)
    greedy = (gains[rows, order] * taken).sum(1, keepdims=True)
    profits = gains - price * weights
    bound = price * capacity + np.maximum(profits, 0).sum(1, keepdims=True) + np.minimum(profits, 0)
    return np.asarray(fits & (bound >= greedy * (1 - 1e-9)))


def _solve(values: Array, weights: list[int], capacity: int) -> Array:
    sets, size = len(values), capacity + 1
    best, spare = np.zeros((sets, size)), np.empty((sets, size))
    helps = []
    later = sum(weights)
    for value, weight in zip(values.T[:, :, None], weights, strict=True):
        # The walk back can't reach less room than the later items could leave.
        later -= weight
        low = max(weight, capacity - later)
        without = best[:, low:]
        within = np.add(best[:, low - weight : size - weight], value, out=spare[:, low:])
        helps.append((low, (within > without).data))  # a memoryview gives single cells sooner
        np.maximum(without, within, out=without)

    chosen = np.zeros(values.shape, bool)
    backwards = list(zip(range(len(weights)), weights, helps, strict=True))[::-1]
    for row in range(sets):
        room = capacity
        for item, weight, (low, helped) in backwards:
            if room >= low and helped[row, room - low]:
                chosen[row, item] = True
                room -= weight
    return chosen
