"""Pang et al. (2023), training-free."""

from collections.abc import Iterator, Sequence

from vsbench import Checkpoint, Context, Video
from vsbench.signals import contrast
from vsbench_baselines.config import ContrastiveConfig


def fit(train: Sequence[Video], config: ContrastiveConfig, context: Context) -> Iterator[Checkpoint]:
    yield Checkpoint(lambda video: contrast(video.features, config.neighbours, config.smoothing))
