"""Pang et al. (2023), which needs no training."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vsbench import Checkpoint, Context, Method, Video, hookimpl, setting
from vsbench.signals import contrast


@dataclass(frozen=True)
class ContrastiveConfig:
    neighbours: float = setting(0.1, "Share of the frames that count as near", gt=0, le=1)
    smoothing: float = setting(1.0, "Sigma of the Gaussian, in steps", gt=0, le=1000)


def fit(train: Sequence[Video], config: ContrastiveConfig, context: Context) -> Iterator[Checkpoint]:
    yield Checkpoint(lambda video: contrast(video.features, config.neighbours, config.smoothing))


@hookimpl
def vsbench_methods() -> list[Method]:
    return [
        Method(
            "contrastive",
            fit,
            ContrastiveConfig,
            "Local dissimilarity times global consistency, with no training",
            deterministic=True,
        )
    ]
