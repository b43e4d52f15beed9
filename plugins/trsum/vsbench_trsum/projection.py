"""A fixed map from the backbone's features to the space in which the encoders work.

All frames of a backbone share a large common part, which says nothing about any one of them. With that
part subtracted, the cosine distance between two frames measures what really differs.
"""

from collections.abc import Sequence

import numpy as np
from torch import Tensor
from torch.nn import functional as F

from vsbench import Video, Weights
from vsbench.compute import principal_axes, tensor
from vsbench_trsum.config import GeneratorConfig

MEAN, BASIS = "projection.mean", "projection.basis"


def fit_projection(videos: Sequence[Video], config: GeneratorConfig, rng: np.random.Generator) -> Weights:
    """The training frames' (dim,) mean and their (dim, width) principal components, or nothing."""
    if config.projection != "principal":
        return {}
    total = sum(video.features.sum(0, dtype=np.float64) for video in videos)
    mean = np.asarray(config.centre_features * total / sum(video.steps for video in videos), np.float32)
    width = config.width or len(mean)
    components = principal_axes(video.features - mean for video in videos)[:, : width - 1]
    # A random rotation gives every attention head a like share of the variance. It leaves out the direction
    # (1, 1, ... 1), which layer normalisation would erase.
    axes = np.column_stack([np.ones(width), rng.standard_normal((width, components.shape[1]))])
    return {MEAN: mean, BASIS: (components @ np.linalg.qr(axes)[0][:, 1:].T).astype(np.float32)}


def projection_in(weights: Weights) -> Weights:
    return {name: weights[name] for name in (MEAN, BASIS) if name in weights}


def project(features: Tensor, projection: Weights) -> Tensor:
    """(steps, dim) to (steps, width), again of unit length."""
    if not projection:
        return features
    mean, basis = (tensor(projection[name], features.device) for name in (MEAN, BASIS))
    return F.normalize((features - mean) @ basis)
