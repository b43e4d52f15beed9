"""Settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from vsbench import setting


@dataclass(frozen=True)
class PlusConfig:
    reconstruction: float = setting(1.0, "The teacher's weight on the leave-one-out loss", ge=0)
    contrast: float = setting(1.0, "Its weight on the contrastive term", ge=0)
    position: float = setting(1.0, "Its weight on the distance from the nearer end", ge=0)
    short_shots: float = setting(1.0, "Its weight on the shortness of a frame's shot", ge=0)
    specificity: float = setting(
        1.0, "Its weight on how unlike unrelated videos a frame is, per stream", ge=0
    )
    distilled: float | Literal["auto"] = setting(
        "auto", "The summarizers' share of the score, from 0 to 1; auto is their held-out correlation"
    )
    pooling: float = setting(0.2, "Frames within about this cosine distance share scores; 0 for none", ge=0)
    decay: float = setting(1.0, "Steps over which a neighbour's weight falls by e", ge=0.1, le=100)
    ridge: float = setting(0.2, "The summarizer's penalty, as a share of the features' variance", gt=0)
    smoothing: float = setting(4.0, "Sigma of the Gaussian, in steps; 0 for none", ge=0, le=1000)
    floor: float = setting(0.33, "A video's lowest score; its highest is 1", ge=0, lt=1)
    max_videos: int = setting(2000, "A larger training set is thinned evenly to this many videos", ge=1)

    def __post_init__(self) -> None:
        if not self.reconstruction + self.contrast + self.position + self.short_shots + self.specificity:
            raise ValueError("the teacher needs a weight above 0")
        if self.distilled != "auto" and not 0 <= self.distilled <= 1:
            raise ValueError("distilled is auto, or a share from 0 to 1")


def upgrade(stored: Mapping[str, Any]) -> tuple[str, Mapping[str, Any]]:
    """Version 0.1 had no specificity, pooling or max_videos. Thinning affects only very large datasets."""
    return "trsum-plus", {"specificity": 0.0, "pooling": 0.0, "max_videos": PlusConfig().max_videos, **stored}
