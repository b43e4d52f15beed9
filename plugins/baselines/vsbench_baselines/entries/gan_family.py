"""The settings that the descendants of SUM-GAN share. Each method gives them its own defaults."""

from dataclasses import dataclass

from vsbench import setting


def epochs_setting(default: int) -> int:
    return setting(default, "Epochs", ge=0)


def width_setting(default: int) -> int:
    return setting(default, "Width of the compressed features and of every LSTM", ge=1, le=8192)


def delta_setting(default: float) -> float:
    return setting(default, "The mean score that the regulariser asks for", ge=0, le=1)


def discriminator_lr_setting(default: float) -> float:
    return setting(default, "Learning rate of the discriminator", gt=0)


def discriminator_skip_setting(default: int) -> int:
    return setting(default, "Videos at the start of each epoch that don't train the discriminator", ge=0)


@dataclass(frozen=True)
class GanConfig:
    epochs: int = epochs_setting(100)
    width: int = width_setting(500)
    delta: float = delta_setting(0.5)
    lr: float = setting(1e-4, "Learning rate of everything but the discriminator", gt=0)
    discriminator_lr: float = discriminator_lr_setting(1e-5)


@dataclass(frozen=True)
class SkippingConfig(GanConfig):
    discriminator_skip: int = discriminator_skip_setting(0)
