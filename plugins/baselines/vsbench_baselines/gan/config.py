"""Settings. The defaults are those of the released code."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from vsbench import setting


def _epochs(default: int) -> int:
    return setting(default, "Epochs", ge=0)


def _width(default: int) -> int:
    return setting(default, "Width of the compressed features and of every LSTM", ge=1, le=8192)


def _delta(default: float) -> float:
    return setting(default, "The mean score that the regulariser asks for", ge=0, le=1)


def _discriminator_lr(default: float) -> float:
    return setting(default, "Learning rate of the discriminator", gt=0)


def _discriminator_skip(default: int) -> int:
    return setting(default, "Videos at the start of each epoch that don't train the discriminator", ge=0)


@dataclass(frozen=True)
class GanConfig:
    epochs: int = _epochs(100)
    width: int = _width(500)
    delta: float = _delta(0.5)
    lr: float = setting(1e-4, "Learning rate of everything but the discriminator", gt=0)
    discriminator_lr: float = _discriminator_lr(1e-5)


@dataclass(frozen=True)
class SlConfig(GanConfig):
    delta: float = _delta(0.1)


@dataclass(frozen=True)
class AaeConfig(GanConfig):
    delta: float = _delta(0.15)
    recipe: Literal["released", "parallel-decoder"] = setting(
        "released", "parallel-decoder marks the runs and models of an earlier vsbench, and can't be trained"
    )


@dataclass(frozen=True)
class AcConfig(GanConfig):
    width: int = _width(512)


@dataclass(frozen=True)
class SumGanConfig(GanConfig):
    epochs: int = _epochs(50)
    delta: float = _delta(0.3)
    discriminator_skip: int = _discriminator_skip(16)


@dataclass(frozen=True)
class CsNetConfig(SumGanConfig):
    epochs: int = _epochs(20)
    discriminator_lr: float = _discriminator_lr(1e-4)
    discriminator_skip: int = _discriminator_skip(1)
    decay_after: int = setting(10, "Epochs after which every learning rate falls tenfold", ge=0)


@dataclass(frozen=True)
class SumSrConfig:
    rounds: int = setting(5, "Rounds, each of which trains the reconstructor and then the selector", ge=0)
    reconstructor_epochs: int = setting(100, "The reconstructor's epochs in each round", ge=0)
    epochs: int = setting(100, "The selector's epochs in each round", ge=1)
    width: int = _width(512)
    delta: float = _delta(0.7)
    lr: float = setting(1e-4, "Learning rate", gt=0)


def upgrade_aae(stored: Mapping[str, Any]) -> tuple[str, Mapping[str, Any]]:
    """Runs with no `recipe` had a decoder that didn't feed back its output. Their scorer is today's."""
    return "sumgan-aae", {"recipe": "parallel-decoder", **stored}
