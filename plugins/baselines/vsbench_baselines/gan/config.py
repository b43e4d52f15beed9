"""Settings."""

from dataclasses import dataclass

from vsbench import setting


@dataclass(frozen=True)
class SumGanConfig:
    epochs: int = setting(100, "Epochs", ge=0)
    width: int = setting(500, "Width of the compressed features and of every LSTM", ge=1, le=8192)
    delta: float = setting(0.5, "The mean score that the regulariser asks for", ge=0, le=1)
    lr: float = setting(1e-4, "Learning rate of the scorer, encoder and decoder", gt=0)
    discriminator_lr: float = setting(1e-5, "Learning rate of the discriminator", gt=0)
