"""What a title method receives. It predicts `{"title": text, "cover": a frame's index or None}`."""

from dataclasses import dataclass

from vsbench import Array


@dataclass(frozen=True, eq=False)
class Talk:
    sentences: tuple[str, ...]
    frame_ocr: tuple[str, ...] = ()
    frames: Array | None = None
    """(frames, dim) unit-length features."""
    title: str | None = None
    """Given for training and validation, and never for testing."""

    def __post_init__(self) -> None:
        if self.frames is not None:
            self.frames.setflags(write=False)
