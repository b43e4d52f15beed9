"""Settings. The defaults are those of the released code."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from vsbench import setting
from vsbench_trsum.shared.config import Masking, ReconstructionConfig


@dataclass(frozen=True)
class TrainingConfig(ReconstructionConfig):
    layers: int = setting(1, "Encoder layers", ge=1, le=48)
    width: int = setting(512, "Encoder width; 0 is the features' own", ge=0, le=8192)
    masking: Masking = setting("fixed", "fixed (RS-SUM's runs), or TR-SUM's dynamic or random ones")
    mask_ratio: float = setting(0.85, "The runs' total length, as a share of their window", gt=0, le=1)
    generator_epochs: int = setting(250, "Epochs", ge=1)
    generator_batch: int = setting(256, "Windows per update", ge=1)
    generator_lr: float = setting(0.01, "The peak learning rate", gt=0)
    layer: Literal["reformer", "post-norm"] = setting(
        "reformer", "reformer (the released layer) or post-norm (a standard one)"
    )


@dataclass(frozen=True)
class RsSumConfig(TrainingConfig):
    passes: int = setting(100, "How often each window is shuffled into groups when it is scored", ge=1)
    pass_ratio: float = setting(0.15, "Share of the window in each group", gt=0, lt=1)
    scaling: Literal["none", "min-max"] = setting("none", "none, or min-max to scale each video to 0..1")


def upgrade(stored: Mapping[str, Any]) -> tuple[str, Mapping[str, Any]]:
    """Version 0.1 had a standard layer, and no scaling."""
    return "rssum", {"layer": "post-norm", "scaling": "none", **stored}
