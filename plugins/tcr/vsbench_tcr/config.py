"""The settings of tcr and bert2bert. The defaults are the paper's, except for those in PAPER."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from vsbench import setting

TINY = "tiny"
LIBRARIES = ("transformers", "rouge_score", "regex")
"""What the titles extra installs."""
PAPER = {"title_position": "after-source", "frame_score": "ranks", "keep_rounds": "all"}
FrameScore = Literal["attention", "ranks"]


@dataclass(frozen=True)
class ModelConfig:
    """The settings that tcr and bert2bert share."""

    model: str = setting(
        "google-bert/bert-base-uncased", "A BERT's name or folder, or tiny for an untrained one"
    )
    text: bool = setting(True, "Use the transcript and on-screen text")
    frames: bool = setting(True, "Use the frames")
    max_tokens: int = setting(512, "Most tokens in the whole sequence, title included", ge=16)
    max_title: int = setting(50, "Most tokens in a title", ge=1)
    max_frames: int = setting(25, "Most frames, taken evenly", ge=1)
    epochs: int = setting(20, "Epochs of training, or of each of tcr's rounds", ge=1)
    batch: int = setting(16, "Samples per update", ge=1)
    lr: float = setting(1e-5, "Peak learning rate", gt=0)
    beam: int = setting(5, "Beam width", ge=1, le=1000)
    length_penalty: float = setting(1.0, "Finished titles rank by log-probability / length ** this", ge=0)

    def __post_init__(self) -> None:
        if not (self.text or self.frames):
            raise ValueError("text and frames can't both be off")
        if self.max_tokens < self.max_title + self.max_frames + 4:
            raise ValueError("max_tokens leaves no room for text beside max_title and max_frames")


@dataclass(frozen=True)
class GeneratorConfig(ModelConfig):
    """The settings of tcr's first round. Runs that differ only in refinement share that round's training."""

    mask_ratio: float = setting(0.2, "Share of a title that is masked", gt=0, le=1)
    maskings: int = setting(1, "Maskings of each title per update; they share one pass over the source", ge=1)
    title_position: Literal["fixed", "after-source"] = setting(
        "fixed", "Whether a title's positions are always the same, or follow the source's as in the paper"
    )


@dataclass(frozen=True)
class TcrConfig(GeneratorConfig):
    rounds: int = setting(1, "Rounds of refinement; 0 turns it off", ge=0, le=20)
    key_sentences: int = setting(3, "Sentences that refinement keeps", ge=1)
    key_frames: int = setting(3, "Frames that refinement keeps", ge=1)
    threshold: float = setting(0.2, "ROUGE-2 F1 that a training sample must pass to be kept", lt=1)
    frame_score: FrameScore = setting(
        "attention", "Order frames by their total attention, or by the sum of their ranks as in the paper"
    )
    keep_rounds: Literal["better", "all"] = setting(
        "better", "Keep a round only if validation ROUGE is better, or keep all as the paper does"
    )


def upgrade(settings: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """Version 0.1.0 lacked the settings in PAPER, and behaved as they say."""
    return "tcr", {**PAPER, **settings}
