"""The two figures of highlight detection, as the authors' evaluator computes them."""

import numpy as np

from vsbench import Array


def average_precision(scores: Array, positive: Array) -> Array:
    """(sets,) from 0 to 100, for (sets, any length) scores and (annotators, steps) booleans.

    The scores are cut to that many steps, or padded with zeros. An annotator with no positive step gives 0.
    """
    steps = positive.shape[1]
    fitted = np.zeros((len(scores), steps))
    fitted[:, : scores.shape[1]] = scores[:, :steps]
    order = (-fitted).argsort(1)
    fitted.sort(1)
    # Equal scores pass a threshold together, so only the last of them is a point of the curve.
    found = positive[:, order].cumsum(2)  # (annotators, sets, steps)
    found[..., :-1] *= fitted[:, :0:-1] != fitted[:, -2::-1]
    best_from_here = np.maximum.accumulate((found / np.arange(1, steps + 1))[..., ::-1], 2)[..., ::-1]
    recall_rises = found > 0
    recall_rises[..., 1:] = found[..., 1:] > np.maximum.accumulate(found, 2)[..., :-1]
    precisions = (best_from_here * recall_rises).sum(2) / np.maximum(recall_rises.sum(2), 1)
    return np.asarray(100 * precisions.mean(0))


def hit(scores: Array, positive: Array) -> float:
    """100 if any annotator finds the first top-scoring step positive, and otherwise 0."""
    top = int(scores.argmax())
    return 100.0 * bool(positive[:, top : top + 1].any())
