"""Settings. `trsum` has the defaults that learn, and `trsum-paper` those of the paper's section IV-B."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, make_dataclass
from typing import Any, Literal

from vsbench import setting
from vsbench_trsum.shared.config import ReconstructionConfig


@dataclass(frozen=True)
class GeneratorConfig(ReconstructionConfig):
    projection: Literal["principal", "learned"] = setting(
        "principal", "How features get that width: principal components, or learned maps in and out"
    )
    max_steps: int = setting(
        25_000,
        "Steps per epoch, sampled by video from a larger training set; 0 takes all",
        ge=0,
    )
    centre_features: bool = setting(True, "Subtract the training videos' mean before a principal projection")
    encoder: Literal["interpolating", "plain"] = setting(
        "interpolating", "interpolating (pre-norm, knows distances) or plain (post-norm, no positions)"
    )
    nearness: float = setting(
        1.6, "An interpolating encoder's attention falls with distance to this power", ge=0, le=100
    )


@dataclass(frozen=True)
class TrSumConfig(GeneratorConfig):
    epochs: int = setting(5, "Epochs of the summarizer", ge=0)
    batch: int = setting(16, "Windows per summarizer update", ge=1)
    lr: float = setting(1e-4, "The summarizer's learning rate", gt=0)
    dilated: bool = setting(False, "Train the summarizer on dilated windows as well as sequential ones")
    scoring_start: Literal["zero", "random"] = setting("zero", "How the scoring layer starts: zero or random")
    episodes: int = setting(5, "Episodes per window (N)", ge=1, le=1000)
    delta: float = setting(0.5, "The share of frames to keep", ge=0, le=1)
    centre_logits: bool = setting(True, "Centre each window's logits on delta, so that its frames compete")
    beta: float = setting(0.001, "Weight of the regulariser (Eq. 9)", ge=0)
    log_probability: Literal["mean", "sum"] = setting("sum", "Mean over frames, or sum as Eq. 7 is printed")
    reach: float = setting(
        2.0, "A frame is rewarded for the losses within about this many steps; 0 is the whole window", ge=0
    )
    baseline: Literal["episodes", "moving"] = setting(
        "episodes", "episodes (the mean of the window's episodes, in units of their SD) or moving (Eq. 8)"
    )
    baseline_rate: float = setting(0.1, "How far a moving baseline moves towards each reward", ge=0, le=1)
    spread: float = setting(0.5, "SD of a video's logits when it is scored; 0 leaves them alone", ge=0, le=10)
    shuffle_rewards: bool = setting(False, "A control: deal each window's rewards to its episodes at random")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.episodes == 1 and self.baseline != "moving":
            raise ValueError("one episode has no others to be compared with, so it needs baseline=moving")


PAPER = {
    "width": 0,
    "max_steps": 0,
    "projection": "learned",
    "centre_features": False,
    "encoder": "plain",
    "nearness": 0.0,
    "generator_epochs": 250,
    "generator_lr": 0.01,
    "epochs": 100,
    "lr": 1e-5,
    "dilated": True,
    "reach": 0.0,
    "scoring_start": "random",
    "centre_logits": False,
    "log_probability": "mean",
    "baseline": "moving",
    "spread": 0.0,
    "shuffle_rewards": False,
}


def with_defaults(config: type, defaults: Mapping[str, Any]) -> type:
    """The same settings, help and bounds, with other defaults."""
    changed = [
        (each.name, each.type, field(default=defaults[each.name], metadata=each.metadata))
        for each in fields(config)
        if each.name in defaults
    ]
    return make_dataclass(config.__name__, changed, bases=(config,), frozen=True)


PaperConfig = with_defaults(TrSumConfig, PAPER)


def upgrade_trsum(stored: Mapping[str, Any]) -> tuple[str, Mapping[str, Any]]:
    """Version 0.1 had no `encoder` setting, and its `trsum` was the recipe that is now `trsum-paper`."""
    return ("trsum", stored) if "encoder" in stored else ("trsum-paper", {**PAPER, **stored})
