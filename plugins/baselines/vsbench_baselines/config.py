"""Settings. The defaults are those of each method's released code."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from vsbench import setting


@dataclass(frozen=True)
class ContrastiveConfig:
    neighbours: float = setting(0.1, "Share of the frames that count as near", gt=0, le=1)
    smoothing: float = setting(1.0, "Sigma of the Gaussian, in steps", gt=0, le=1000)


@dataclass(frozen=True)
class ReinforceConfig:
    epochs: int = setting(60, "Epochs", ge=0)
    hidden: int = setting(256, "LSTM units each way", ge=1, le=8192)
    episodes: int = setting(5, "Episodes per video", ge=1, le=1000)
    horizon: int = setting(20, "Frames more steps apart than this count as wholly dissimilar", ge=0)
    delta: float = setting(0.5, "The mean score that the regulariser asks for", ge=0, le=1)
    beta: float = setting(0.01, "Weight of the regulariser", ge=0)
    lr: float = setting(1e-5, "Learning rate", gt=0)


@dataclass(frozen=True)
class DrDsnConfig(ReinforceConfig):
    reward: Literal["both", "diversity", "representativeness"] = setting(
        "both", "both (DR-DSN), diversity (D-DSN) or representativeness (R-DSN)"
    )


@dataclass(frozen=True)
class SumIndConfig(ReinforceConfig):
    epochs: int = setting(200, "Epochs", ge=0)
    hidden: int = setting(128, "Recurrent units each way, in each of two layers", ge=1, le=8192)
    uniformity: float = setting(0.45, "The reward's weight on selecting near each shot's middle", ge=0)
    representativeness: float = setting(0.40, "Its weight on representativeness", ge=0)
    diversity: float = setting(0.15, "Its weight on diversity", ge=0)


@dataclass(frozen=True)
class CaSumConfig:
    epochs: int = setting(400, "Full-batch epochs", ge=0)
    block: int = setting(60, "Steps per block of attention", ge=1)
    delta: float = setting(0.5, "The mean score that the loss asks for", ge=0, le=1)
    dropout: float = setting(0.5, "Dropout rate", ge=0, lt=1)
    lr: float = setting(5e-4, "Learning rate", gt=0)
    norm_bias: float = setting(0.1, "Where the layer norms' biases start")
    width: int = setting(0, "Reduce the features to this many dimensions; 0 keeps them all", ge=0, le=8192)


def upgrade_casum(stored: Mapping[str, Any]) -> tuple[str, Mapping[str, Any]]:
    """Version 0.1 started the layer norms' biases at 0, and never reduced the features."""
    return "casum", {"norm_bias": 0.0, "width": 0, **stored}


@dataclass(frozen=True)
class SegSumConfig(CaSumConfig):
    block: int = setting(2, "Shots per block of attention", ge=1)
    decay_every: int = setting(100, "The learning rate falls tenfold after each this many epochs", ge=1)


@dataclass(frozen=True)
class VasNetConfig:
    epochs: int = setting(300, "Epochs", ge=0)
    dropout: float = setting(0.5, "Dropout rate", ge=0, lt=1)
    lr: float = setting(5e-5, "Learning rate", gt=0)
