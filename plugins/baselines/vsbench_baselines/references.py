"""Scores that never look at a pixel. A method has learned something only if it beats these."""

from collections.abc import Iterator, Sequence

import numpy as np

from vsbench import Checkpoint, Context, Video
from vsbench.signals import blind_ranks, distance_from_ends, shot_length, unit_range


def random(train: Sequence[Video], config: object, context: Context) -> Iterator[Checkpoint]:
    yield Checkpoint(lambda video: np.random.default_rng([context.seed, video.n_frames]).random(video.steps))


def constant(train: Sequence[Video], config: object, context: Context) -> Iterator[Checkpoint]:
    yield Checkpoint(lambda video: np.full(video.steps, 0.5))


def position(train: Sequence[Video], config: object, context: Context) -> Iterator[Checkpoint]:
    yield Checkpoint(lambda video: unit_range(distance_from_ends(video)))


def short_shots(train: Sequence[Video], config: object, context: Context) -> Iterator[Checkpoint]:
    yield Checkpoint(lambda video: 1 - unit_range(shot_length(video)) / 2)


def early(train: Sequence[Video], config: object, context: Context) -> Iterator[Checkpoint]:
    yield Checkpoint(lambda video: np.linspace(1, 0.5, video.steps))


def blind(train: Sequence[Video], config: object, context: Context) -> Iterator[Checkpoint]:
    yield Checkpoint(lambda video: 0.5 + blind_ranks(video).sum(0) / (4 * video.steps))
