"""The parts of `vsbench summarize`. They need the video extra."""
