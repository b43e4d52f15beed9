"""Checks scores that come from outside the harness."""

from typing import Any

import numpy as np

from vsbench.api import Array, Video
from vsbench.errors import UserError, blame


def checked_scores(name: str, video: Video, scores: Any, flat: bool = False) -> Array:
    """Float64 scores whose last axis has one for each step, or one for each frame.

    With `flat` there is just that axis, and a lone row or column counts as it.
    """
    with blame(f"The scores of {name} are not an array of numbers", ValueError, TypeError, RuntimeError):
        array = np.atleast_1d(np.asarray(scores, np.float64))
    if flat:
        array = np.atleast_1d(array.squeeze())
    if (
        array.ndim > (1 if flat else 2)
        or not array.size
        or array.shape[-1] not in (video.steps, video.n_frames)
    ):
        raise UserError(
            f"The scores of {name} have shape {array.shape}. "
            f"It has {video.steps} steps and {video.n_frames} frames: give one score for each of either."
        )
    if not np.isfinite(array).all():
        raise UserError(f"The scores of {name} hold NaN or infinity.")
    return array
