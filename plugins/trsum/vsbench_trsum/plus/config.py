"""Settings."""

from dataclasses import dataclass

from vsbench import setting


@dataclass(frozen=True)
class PlusConfig:
    reconstruction: float = setting(1.0, "The teacher's weight on the leave-one-out loss", ge=0)
    contrast: float = setting(1.0, "Its weight on the contrastive term", ge=0)
    position: float = setting(1.0, "Its weight on the distance from the nearer end", ge=0)
    short_shots: float = setting(1.0, "Its weight on the shortness of a frame's shot", ge=0)
    distilled: float = setting(
        0.5, "The summarizer's share of the score; the teacher has the rest", ge=0, le=1
    )
    decay: float = setting(1.0, "Steps over which a neighbour's weight falls by e", ge=0.1, le=100)
    ridge: float = setting(0.2, "The summarizer's penalty, as a share of the features' variance", gt=0)
    smoothing: float = setting(4.0, "Sigma of the Gaussian, in steps; 0 for none", ge=0, le=1000)
    floor: float = setting(0.33, "A video's lowest score; its highest is 1", ge=0, lt=1)

    def __post_init__(self) -> None:
        if not self.reconstruction + self.contrast + self.position + self.short_shots:
            raise ValueError("the teacher needs a weight above 0")
