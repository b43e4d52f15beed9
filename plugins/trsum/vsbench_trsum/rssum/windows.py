"""RS-SUM's windows, as step indices with padding at the right, and the runs that it masks in them."""

import numpy as np

from vsbench import Array
from vsbench_trsum.rssum.config import TrainingConfig
from vsbench_trsum.windows import NOTHING


def _padded(frames: Array, steps: int) -> Array:
    return np.where(frames < steps, frames, NOTHING)


def dilated(steps: int, length: int) -> Array:
    """(windows, length) every n-th step from each of n offsets, where n = floor(steps / length) + 1."""
    return _padded(np.arange((steps // length + 1) * length).reshape(length, -1).T, steps)


def _starts(steps: int, span: int, unit: int) -> Array:
    """Where spans start, a little less than `unit` apart. The video is longer than both."""
    return np.arange(0, steps - span + 1, max(1, (steps - unit) // round(steps / unit)))


def for_training(steps: int, length: int, rng: np.random.Generator) -> Array:
    """The dilated windows, and a random crop from each span of one and a half windows."""
    slack = length // 2
    if steps <= length + slack:
        return dilated(steps, length)
    starts = _starts(steps, length + slack, slack)
    starts = starts + rng.integers(slack, size=len(starts), endpoint=True)
    return np.concatenate([dilated(steps, length), starts[:, None] + np.arange(length)])


def for_scoring(steps: int, length: int) -> Array:
    """The dilated windows, and consecutive ones that overlap."""
    starts = _starts(steps, length, length) if steps > length else np.zeros(1, int)
    return np.concatenate([dilated(steps, length), _padded(starts[:, None] + np.arange(length), steps)])


def runs(shots: Array, config: TrainingConfig, rng: np.random.Generator) -> Array:
    """Centre runs on uncovered steps in random order, until their lengths add up to `mask_ratio`.

    `shots` is (windows, length): each position's shot, or NOTHING for padding. The result has the same
    shape and holds the number of the last run to cover each position, or NOTHING.
    """
    count, length = shots.shape
    opens = np.ones(shots.shape, bool)
    opens[:, 1:] = shots[:, 1:] != shots[:, :-1]
    bounds, shot = np.append(np.flatnonzero(opens), shots.size), opens.cumsum() - 1
    first, end = bounds[shot], bounds[shot + 1]
    size = np.minimum(config.mask_window, end - first)
    start = np.clip(np.arange(shots.size) - config.mask_window // 2, first, end - size)

    real, covered = (shots != NOTHING).ravel(), np.full(shots.size, NOTHING)
    wanted = config.mask_ratio * (shots != NOTHING).sum(1)
    offsets = np.arange(min(config.mask_window, length))
    for visited in rng.permuted(np.arange(shots.size).reshape(count, length), axis=1).T:
        taken = (wanted > 0) & real[visited] & (covered[visited] == NOTHING)
        centre = visited[taken, None]
        covered[start[centre] + np.minimum(offsets, size[centre] - 1)] = centre
        wanted -= taken * size[visited]
    return covered.reshape(shots.shape)
