"""A video's shots, counted in steps."""

import numpy as np

from vsbench import Array, Video


def shot_spans(video: Video) -> tuple[Array, Array]:
    """The first step and the number of steps of each shot that holds any."""
    return np.unique(video.shot_of_step, return_index=True, return_counts=True)[1:]
