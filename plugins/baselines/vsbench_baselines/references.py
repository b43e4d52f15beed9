"""Scores that never look at a pixel. A method has learned something only if it beats these."""

from collections.abc import Iterator, Sequence

import numpy as np

from vsbench import Checkpoint, Context, Video
from vsbench.api import Array


def unit_range(values: Array) -> Array:
    """Scaled to 0..1. Values that differ only by rounding all become 0.5."""
    span = np.ptp(values)
    return np.asarray((values - values.min()) / span) if span > 1e-5 else np.full(len(values), 0.5)


def random(train: Sequence[Video], config: object, context: Context) -> Iterator[Checkpoint]:
    yield Checkpoint(lambda video: np.random.default_rng([context.seed, video.n_frames]).random(video.steps))


def constant(train: Sequence[Video], config: object, context: Context) -> Iterator[Checkpoint]:
    yield Checkpoint(lambda video: np.full(video.steps, 0.5))


def position(train: Sequence[Video], config: object, context: Context) -> Iterator[Checkpoint]:
    def score(video: Video) -> Array:
        steps = np.arange(video.steps)
        return unit_range(np.minimum(steps, steps[::-1]))

    yield Checkpoint(score)


def short_shots(train: Sequence[Video], config: object, context: Context) -> Iterator[Checkpoint]:
    def score(video: Video) -> Array:
        lengths = video.shots[:, 1] - video.shots[:, 0]
        return 1 - unit_range(lengths[video.shot_of_step]) / 2

    yield Checkpoint(score)
