"""From a video file to features, shots and a summary. Only `shots` works without the video extra."""
