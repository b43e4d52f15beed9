"""From a video file to features, shots and a summary. Only `shots` works without the video extra."""

DEFAULT_BACKBONE = "resnet18.a1_in1k"
DEFAULT_METHOD = "trsum-plus"
