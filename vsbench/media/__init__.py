"""From a video file to features, shots and a summary. The modules here need the video extra."""

DEFAULT_BACKBONE = "resnet18.a1_in1k"
DEFAULT_METHOD = "trsum-plus"


def backbone_name(typed: str) -> str:
    """The name that files record. A timm model may be typed with or without the prefix "timm/"."""
    return typed.removeprefix("timm/")
