"""The settings that drdsn and sum-ind share."""

from dataclasses import dataclass

from vsbench import setting


@dataclass(frozen=True)
class ReinforceConfig:
    epochs: int = setting(60, "Epochs", ge=0)
    hidden: int = setting(256, "LSTM units each way", ge=1, le=8192)
    episodes: int = setting(5, "Episodes per video", ge=1, le=1000)
    horizon: int = setting(20, "Frames more steps apart than this count as wholly dissimilar", ge=0)
    delta: float = setting(0.5, "The mean score that the regulariser asks for", ge=0, le=1)
    beta: float = setting(0.01, "Weight of the regulariser", ge=0)
    lr: float = setting(1e-5, "Learning rate", gt=0)
