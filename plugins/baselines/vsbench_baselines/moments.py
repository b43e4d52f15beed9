"""Turns each caption's noisy match with a query into a score for the moment that the query describes.

A captioner words one scene differently from step to step, and often leaves out what the query asks for.
"""

from functools import partial

import numpy as np
from scipy.ndimage import gaussian_filter1d

from vsbench import Array
from vsbench.io.arrays import unit_length
from vsbench.signals import standardised


def scene_clock(captions: Array) -> Array:
    """(steps,) a time that runs fast where the captions change, and stands still within a scene."""
    scenes = unit_length(gaussian_filter1d(captions, 1, axis=0))
    changes = (1 - np.einsum("ij,ij->i", scenes[1:], scenes[:-1], dtype=np.float64)).clip(1e-6)
    times = np.cumulative_sum(changes, include_initial=True)
    return np.asarray(times * len(changes) / (times[-1] or 1))


def decaying_sum(values: Array, times: Array) -> Array:
    """For positive values, each step's sum of values[j] * exp(-|times[step] - times[j]|), in linear time."""
    logs = np.log(values)
    before = np.exp(np.logaddexp.accumulate(logs + times) - times)
    after = np.exp(np.logaddexp.accumulate((logs - times)[::-1])[::-1] + times)
    return np.asarray(before + after - values)


def smoothed(values: Array, clock: Array, steps: float) -> Array:
    """Half within scenes, and half over three lengths of time. The values have mean 0."""
    least = values.min() - 1
    in_scenes = decaying_sum(values - least, clock / steps) / decaying_sum(
        np.ones(len(values)), clock / steps
    )
    in_time = [gaussian_filter1d(values, steps * scale, mode="constant") for scale in (1 / 3, 1, 3)]
    return np.asarray((in_scenes + least + np.mean(in_time, 0)) / 2)


def moment_scores(cosines: Array, captions: Array, smoothing: float) -> Array:
    """(steps,) from each step's cosine with the query, and the (steps, dim) vectors of the captions."""
    captions = unit_length(captions).astype(np.float64)
    captions = unit_length(captions - captions.mean(0))
    smooth = partial(smoothed, clock=scene_clock(captions), steps=smoothing)
    match = standardised(cosines.astype(np.float64))
    # Relevance feedback (Rocchio, 1971): the best matches show how this video's captions put the query.
    best = np.exp(2 * standardised(smooth(match)))
    match = standardised(match + standardised(captions @ (best / best.sum() @ captions)))
    # A caption that matches says more than one that doesn't.
    return smooth(standardised(np.exp(match / 2)))
