"""The settings that TR-SUM and RS-SUM share."""

from dataclasses import dataclass
from typing import Literal

from vsbench import setting

Masking = Literal["dynamic", "fixed", "random"]
Loss = Literal["l1+ce", "mse+ce", "l1", "mse", "ce"]


@dataclass(frozen=True)
class ReconstructionConfig:
    """A transformer's size, and how it learns to rebuild masked windows."""

    window: int = setting(128, "Steps per window (L)", ge=2, le=4096)
    layers: int = setting(3, "Encoder layers (l)", ge=1, le=48)
    heads: int = setting(8, "Attention heads (h)", ge=1)
    width: int = setting(128, "Encoder width; 0 is the features' own", ge=0, le=8192)
    expansion: int = setting(4, "Width of the feed-forward layers, as a multiple", ge=1, le=16)
    masking: Masking = setting("dynamic", "How masked runs are sized: dynamic, fixed or random")
    mask_ratio: float = setting(0.25, "Share of a window that is masked (M_R)", gt=0, le=1)
    shot_ratio: float = setting(0.5, "Share of a shot that a dynamic run covers (D_R)", gt=0, le=1)
    mask_window: int = setting(9, "Length of a fixed run (W_s)", ge=1)
    loss: Loss = setting("l1+ce", "Reconstruction loss: l1+ce, mse+ce, l1, mse or ce")
    loss_reduction: Literal["mean", "sum"] = setting("mean", "Means, or sums as Eq. 1 is printed")
    generator_epochs: int = setting(5, "Epochs of the generator", ge=1)
    generator_batch: int = setting(128, "Windows per generator update", ge=1)
    generator_lr: float = setting(1e-4, "The generator's peak learning rate", gt=0)
    warmup: float = setting(0.4, "Length of the warm-up, as a multiple of generator_epochs", ge=0)
    horizon: float = setting(4.0, "Where the cosine reaches zero, as a multiple of generator_epochs", ge=1)
    clip: float = setting(5.0, "Largest gradient norm", gt=0)
    weight_decay: float = setting(0.01, "AdamW's weight decay", ge=0)

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise ValueError(f"width {self.width} is not a multiple of heads {self.heads}")
        if self.warmup >= self.horizon:
            raise ValueError("warmup must end before horizon")
