"""From a video file to features, shots and a summary. Only `shots` works without the video extra."""

DEFAULT_BACKBONE = "resnet18.a1_in1k"
DEFAULT_METHOD = "trsum-plus"


def backbone_name(typed: str) -> str:
    """The name that files record: timm's models go by one with and one without the hub's prefix."""
    return typed.removeprefix("timm/")
