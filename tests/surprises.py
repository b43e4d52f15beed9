"""Synthetic videos with planted frames that their neighbours don't predict."""

from dataclasses import replace

import numpy as np

from vsbench.io.arrays import unit_length
from vsbench.summarization.samples import random_video


def with_surprises(seed, dim=16):
    """One steady scene, but for a few frames that lie in dimensions of their own."""
    rng = np.random.default_rng(seed)
    features = np.tile(np.r_[rng.random(dim // 2) + 0.5, np.zeros(dim // 2)], (64, 1))
    odd = np.isin(np.arange(64), rng.choice(64, 8, replace=False))
    features[odd] = np.eye(dim)[rng.integers(dim // 2, dim, 8)]
    return replace(random_video(64, dim), features=unit_length(features)), odd
