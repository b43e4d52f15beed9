"""SegSum: CA-SUM over shots."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from vsbench import Array, Checkpoint, Context, Video, Weights
from vsbench_baselines import casum
from vsbench_baselines.entries.segsum import SegSumConfig
from vsbench_baselines.scoring import shot_spans


def pooled(video: Video) -> Array:
    """(shots, dim) the elementwise maximum over each shot's steps."""
    return np.stack([part.max(0) for part in np.split(video.features, shot_spans(video)[0][1:])])


def by_shot(scores_of: Callable[[Array], Array], video: Video) -> Array:
    return scores_of(pooled(video)).repeat(shot_spans(video)[1])


def fit(train: Sequence[Video], config: SegSumConfig, context: Context) -> Iterator[Checkpoint]:
    def rate(epoch: int) -> float:
        return config.lr * 0.1 ** (epoch // config.decay_every)

    for scores_of, stats, weights in casum.train_on_length(list(map(pooled, train)), config, context, rate):
        yield Checkpoint(partial(by_shot, scores_of), stats, weights)


def load(weights: Weights, config: SegSumConfig, context: Context) -> Checkpoint:
    return Checkpoint(partial(by_shot, casum.restored(weights, config, context)))
