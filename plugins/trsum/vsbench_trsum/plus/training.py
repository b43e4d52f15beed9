"""trsum-plus: TR-SUM's idea, with a generator that knows time and a lesson for every frame.

The generator rebuilds each frame from its neighbours. Its loss and three other label-free cues make a
teacher, which is distilled over all training videos into a linear summarizer. That learns what frames that
can't be inferred look like, and the noise of each video's own cues averages out.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from scipy.ndimage import convolve1d, gaussian_filter1d
from scipy.stats import rankdata

from vsbench import Checkpoint, Context, Video, Weights
from vsbench.api import Array
from vsbench.signals import contrast, distance_from_ends, shot_length, unit_range
from vsbench_trsum.plus.config import PlusConfig


def leave_one_out(features: Array, decay: float) -> Array:
    """(steps,) the cosine distance from each frame to its neighbours, weighted by exp(-distance / decay)."""
    distance = np.abs(np.arange(-np.ceil(16 * decay), np.ceil(16 * decay) + 1))
    rebuilt = convolve1d(features, np.exp(-distance / decay) * (distance > 0), axis=0, mode="constant")
    norms = np.maximum(np.linalg.norm(rebuilt, axis=1), 1e-12)
    return np.asarray(1 - np.einsum("ij,ij->i", rebuilt, features) / norms)


def ranks(values: Array) -> Array:
    """Centred on zero and spanning one, so that no video or backbone counts for more through its scale."""
    return np.asarray((rankdata(values.round(6)) - 0.5) / len(values) - 0.5)


def teacher(video: Video, config: PlusConfig) -> Array:
    """(steps,) the weighted mean of the cues' ranks."""
    cues = [
        (config.reconstruction, leave_one_out(video.features, config.decay)),
        (config.contrast, contrast(video.features)),
        (config.position, distance_from_ends(video)),
        (config.short_shots, -shot_length(video)),
    ]
    return np.asarray(np.average([ranks(cue) for _, cue in cues], 0, [weight for weight, _ in cues]))


def _centred(video: Video) -> Array:
    return np.asarray(video.features - video.features.mean(0, dtype=np.float64))


def distil(videos: Sequence[Video], config: PlusConfig) -> tuple[Array, float]:
    """The ridge regression from features to the teacher's ranks, and its mean squared error."""
    dim = videos[0].features.shape[1]
    scatter, moment, squares = np.zeros((dim, dim)), np.zeros(dim), 0.0
    for video in videos:
        features, target = _centred(video), teacher(video, config)
        scatter += features.T @ features
        moment += features.T @ target
        squares += target @ target
    direction = np.linalg.solve(scatter + (config.ridge * scatter.trace() + 1e-9) * np.eye(dim), moment)
    error = squares - 2 * direction @ moment + direction @ scatter @ direction
    return direction, float(error / sum(video.steps for video in videos))


def score(direction: Array, config: PlusConfig, video: Video) -> Array:
    learned = ranks(_centred(video) @ direction / (np.linalg.norm(direction) or 1))
    mixed = config.distilled * learned + (1 - config.distilled) * teacher(video, config)
    smooth = gaussian_filter1d(mixed, config.smoothing) if config.smoothing else mixed
    return np.asarray(config.floor + (1 - config.floor) * unit_range(smooth))


def load(weights: Weights, config: PlusConfig, context: Context, **stats: float) -> Checkpoint:
    return Checkpoint(partial(score, weights["direction"], config), stats, lambda: weights)


def fit(train: Sequence[Video], config: PlusConfig, context: Context) -> Iterator[Checkpoint]:
    yield load({"direction": np.zeros(train[0].features.shape[1])}, config, context)
    direction, error = distil(train, config)
    yield load({"direction": direction}, config, context, error=error)
