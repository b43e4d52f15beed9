"""SegSum (Vo and Vo, 2025): CA-SUM over shots."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from vsbench import Array, Checkpoint, Context, Video, Weights
from vsbench_baselines import casum
from vsbench_baselines.entries.segsum import SegSumConfig
from vsbench_baselines.shots import shot_spans


def pooled(video: Video) -> Array:
    """(shots, dim) the elementwise maximum over each shot's steps."""
    return np.stack([part.max(0) for part in np.split(video.features, shot_spans(video)[0][1:])])


def by_step(by_shot: Checkpoint) -> Checkpoint:
    """Every step gets its shot's score."""
    return replace(by_shot, predict=lambda video: by_shot.predict(video).repeat(shot_spans(video)[1]))


def fit(train: Sequence[Video], config: SegSumConfig, context: Context) -> Iterator[Checkpoint]:
    rates = [config.lr * 0.1 ** (epoch // config.decay_every) for epoch in range(config.epochs)]
    return map(by_step, casum.train_on_length(train, pooled, rates, config, context))


def load(weights: Weights, config: SegSumConfig, context: Context) -> Checkpoint:
    return by_step(casum.restored(weights, pooled, config, context))
