"""The F-score of summaries against annotators."""

import numpy as np

from vsbench.io.arrays import Array

SHIFTS = 20


def f_scores(overlap: Array, ours: Array, theirs: Array) -> Array:
    """(summaries, annotators) F from 0 to 100, from how many frames they share and how many each has."""
    return np.asarray(200 * overlap / np.maximum(ours[:, None] + theirs, 1))


def reduce(scores: Array, reduction: str) -> Array:
    """The mean or the maximum over annotators, which are the last axis."""
    return np.asarray(scores.max(-1) if reduction == "max" else scores.mean(-1))


def against_others(pairs: Array) -> Array:
    """(annotators, annotators) to (annotators, annotators - 1), without each one's match with itself."""
    return np.asarray(pairs[~np.eye(len(pairs), dtype=bool)].reshape(len(pairs), -1))


def shifted(scores: Array) -> Array:
    """(20, steps) the scores rolled in time by steps * j // 21."""
    steps = len(scores)
    return np.asarray(scores[np.arange(steps) - (steps * np.arange(1, SHIFTS + 1) // (SHIFTS + 1))[:, None]])
