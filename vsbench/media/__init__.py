"""From a video file to features, shots and a summary. The modules here need the video extra."""

DEFAULT_BACKBONE = "resnet18.a1_in1k"
DEFAULT_METHOD = "trsum-plus"
