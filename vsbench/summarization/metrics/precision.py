"""Mr.HiSum's mean average precision: how well scores find a video's most important segments."""

import numpy as np

from vsbench.io.arrays import Array

SEGMENT = 5


def segment_means(values: Array) -> Array:
    """(steps,) to the mean of each 5 steps. The last segment may be shorter."""
    starts = np.arange(0, len(values), SEGMENT)
    first = values[starts].astype(np.float64)
    # Taken from each segment's first value, so that equal values give exactly equal means.
    sums = np.add.reduceat(values - first.repeat(SEGMENT)[: len(values)], starts)
    return np.asarray(first + sums / np.minimum(SEGMENT, len(values) - starts))


def average_precision(scores: Array, truth: Array, share: float) -> float:
    """From 0 to 100. The top `share` of segments by `truth` are positive, and on a tie the earlier one is.

    As in scikit-learn, equal scores share one threshold, and with no positive it is 0.
    """
    positives = scores[np.argsort(-truth, kind="stable")[: int(share * len(truth))]]
    if not len(positives):
        return 0.0
    found, retrieved = (len(each) - np.sort(each).searchsorted(positives) for each in (positives, scores))
    return float(100 * (found / retrieved).mean())
