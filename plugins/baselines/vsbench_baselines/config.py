"""Settings. The defaults are each paper's."""

from dataclasses import dataclass
from typing import Literal

from vsbench import setting


@dataclass(frozen=True)
class ContrastiveConfig:
    neighbours: float = setting(0.1, "Share of the frames that count as near", gt=0, le=1)
    smoothing: float = setting(1.0, "Sigma of the Gaussian, in steps", gt=0, le=1000)


@dataclass(frozen=True)
class DrDsnConfig:
    epochs: int = setting(60, "Epochs", ge=0)
    reward: Literal["both", "diversity", "representativeness"] = setting(
        "both", "both (DR-DSN), diversity (D-DSN) or representativeness (R-DSN)"
    )
    hidden: int = setting(256, "LSTM units each way", ge=1, le=8192)
    episodes: int = setting(5, "Episodes per video", ge=1, le=1000)
    horizon: int = setting(20, "Frames more steps apart than this count as wholly dissimilar", ge=0)
    delta: float = setting(0.5, "The mean score that the regulariser asks for", ge=0, le=1)
    beta: float = setting(0.01, "Weight of the regulariser", ge=0)
    lr: float = setting(1e-5, "Learning rate", gt=0)


@dataclass(frozen=True)
class CaSumConfig:
    epochs: int = setting(400, "Full-batch epochs", ge=0)
    block: int = setting(60, "Steps per block of attention", ge=1)
    delta: float = setting(0.5, "The mean score that the loss asks for", ge=0, le=1)
    dropout: float = setting(0.5, "Dropout rate", ge=0, lt=1)
    lr: float = setting(5e-4, "Learning rate", gt=0)
