"""The settings that casum and segsum share."""

from dataclasses import dataclass

from vsbench import setting


@dataclass(frozen=True)
class ConcentrationConfig:
    epochs: int = setting(400, "Full-batch epochs", ge=0)
    block: int = setting(1, "Rows per block of attention", ge=1)
    delta: float = setting(0.5, "The mean score that the loss asks for", ge=0, le=1)
    dropout: float = setting(0.5, "Dropout rate", ge=0, lt=1)
    lr: float = setting(5e-4, "Learning rate", gt=0)
    norm_bias: float = setting(0.1, "Where the layer norms' biases start")
    width: int = setting(0, "Reduce the features to this many dimensions; 0 keeps them all", ge=0, le=8192)
