"""Kendall's tau-b and Spearman's rho of many score sets against many annotators."""

import numpy as np

from vsbench.io.arrays import Array

MOST_LEVELS = 32


def _positions(scores: Array) -> tuple[Array, Array, Array]:
    """Each (sets, steps): the sorting order, and how many scores are below and not above each one."""
    sets, steps = scores.shape
    order = scores.argsort(axis=1)
    flat = order + steps * np.arange(sets)[:, None]
    ordered = scores.ravel()[flat]
    opens = np.ones(scores.shape, bool)
    opens[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    starts = np.flatnonzero(opens)
    sizes = np.diff(starts, append=scores.size)
    below, through = np.empty((2, scores.size), np.intp)
    below[flat.ravel()] = np.repeat(starts % steps, sizes)
    through[flat.ravel()] = np.repeat(starts % steps + sizes, sizes)
    return order, below.reshape(sets, steps), through.reshape(sets, steps)


def _inverse_root(values: Array) -> Array:
    """Zero for zero, so that constant scores correlate 0 with anything."""
    return np.asarray((values > 0) / np.sqrt(np.where(values > 0, values, 1)))


def _unit_ranks(below: Array, through: Array) -> Array:
    centred = (below + through - below.shape[1]).astype(np.float64)
    return np.asarray(centred * _inverse_root(np.einsum("ij,ij->i", centred, centred))[:, None])


class Annotators:
    """One video's (annotators, steps) scores, prepared for many comparisons."""

    def __init__(self, scores: Array) -> None:
        self.scores = scores
        _, below, through = _positions(scores)
        self._ranks = _unit_ranks(below, through)
        self._unequal = below.sum(1)
        levels = np.array([np.unique(row, return_inverse=True)[1] for row in scores]).T
        count = levels.max() + 1
        self._lower = None
        if count <= MOST_LEVELS:
            # Column (annotator, level) marks the steps that the annotator put below that level.
            lower = (levels[:, :, None] < np.arange(count)).reshape(len(levels), -1)
            counter = np.uint16 if len(levels) < 2**16 else np.uint32
            self._lower = np.pad(lower, ((0, 0), (0, -lower.shape[1] % 4))).astype(counter)
            self._own = np.ascontiguousarray((levels + count * np.arange(len(scores))).T)

    def correlate(self, scores: Array) -> tuple[Array, Array]:
        """(sets, steps) to tau and rho, each (sets, annotators)."""
        order, below, through = _positions(scores)
        rho = _unit_ranks(below, through) @ self._ranks.T
        if self._lower is None:
            from scipy.stats import kendalltau

            return np.nan_to_num([[kendalltau(a, b).statistic for b in self.scores] for a in scores]), rho
        unequal, steps = below.sum(1), scores.shape[1]
        counts = np.zeros((steps + 1, self._lower.shape[1]), self._lower.dtype)
        balance = np.empty(rho.shape)
        for row in range(len(scores)):
            # Running counts in score order. They can't overflow, so several add up as one 64-bit word.
            self._lower.take(order[row], axis=0).view(np.uint64).cumsum(0, out=counts[1:].view(np.uint64))
            agree = counts.take(self._own + below[row] * counts.shape[1]).sum(1, dtype=np.int64)
            agree_or_tie = agree
            if unequal[row] < steps * (steps - 1) // 2:
                agree_or_tie = counts.take(self._own + through[row] * counts.shape[1]).sum(1, dtype=np.int64)
            balance[row] = agree - (self._unequal - agree_or_tie)
        return balance * _inverse_root(unequal)[:, None] * _inverse_root(self._unequal), rho


class MeanSummary:
    """The annotators' mean summary of one video, prepared for comparing 0/1 summaries with it."""

    def __init__(self, summaries: Array) -> None:
        """`summaries` is (annotators, frames) booleans."""
        votes = summaries.sum(0)
        counts = np.bincount(votes)
        through = counts.cumsum()
        self._balance = (2 * through - counts - len(votes)).astype(np.float64)[votes]
        """(frames,) how many frames have fewer votes, less how many have more. That is a centred rank."""
        self._scales = float(counts @ (through - counts)), self._balance @ self._balance / len(votes)

    def correlate(self, summary: Array) -> Array:
        """Tau and rho for (frames,) booleans. With only two values, both come from one sum of ranks."""
        kept = float(summary.sum())
        pairs = kept * (len(summary) - kept)
        return np.asarray(self._balance[summary].sum() * _inverse_root(pairs * np.array(self._scales)))
