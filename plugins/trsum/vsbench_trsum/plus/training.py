"""trsum-plus: TR-SUM's idea, with a generator that knows time and a lesson for every frame.

A teacher ranks each video's frames by label-free cues. For each stream, a linear summarizer learns what
the highly ranked frames look like, so that the noise of each video's own cues averages out.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from scipy.ndimage import gaussian_filter1d

from vsbench import Array, Checkpoint, Context, Video, Weights
from vsbench.io.arrays import unit_length
from vsbench.signals import unit_range
from vsbench_trsum.plus.config import PlusConfig
from vsbench_trsum.plus.distillation import centred, distil
from vsbench_trsum.plus.teacher import (
    FEATURES,
    Background,
    evenly,
    ranks,
    sample_background,
    streams_of,
    teacher,
)

_ROWS = 512


def key(part: str, stream: str) -> str:
    """The name of one stream's direction, transfer or background among the weights."""
    return part if stream == FEATURES else f"{stream}.{part}"


def by_stream(weights: Weights, part: str) -> dict[str, Array]:
    """The inverse of `key`: that part of each stream that the model was trained with."""
    named = {name.rpartition("."): array for name, array in weights.items()}
    return {stream or FEATURES: array for (stream, _, last), array in named.items() if last == part}


def backgrounds_in(weights: Weights) -> dict[str, Background]:
    return {name: Background(frames) for name, frames in by_stream(weights, "background").items()}


def pooled(scores: Array, streams: Sequence[Array], distance: float) -> Array:
    """(steps,) each frame's mean score over the frames that look like it, wherever they lie in the video."""
    rows = np.hstack([unit_length(centred(stream)) for stream in streams])
    means = []
    for first in range(0, len(rows), _ROWS):
        similarity = rows[first : first + _ROWS] @ rows.T / len(streams)
        weights = np.exp((similarity - similarity.max(1, keepdims=True)) / distance, dtype=np.float64)
        means.append(weights @ scores / weights.sum(1))
    return np.concatenate(means)


def score(weights: Weights, backgrounds: dict[str, Background], config: PlusConfig, video: Video) -> Array:
    directions = by_stream(weights, "direction")
    streams = {name: rows for name, rows in streams_of(video).items() if name in directions}
    learned = [
        ranks(centred(streams[name]) @ direction / (np.linalg.norm(direction) or 1))
        for name, direction in directions.items()
    ]
    shares = [
        float(weights[key("transfer", name)]) if config.distilled == "auto" else config.distilled
        for name in streams
    ]
    scores = np.dot(shares, learned) / len(shares) + (1 - np.mean(shares)) * teacher(
        video, backgrounds, config
    )
    if config.pooling:
        scores = pooled(scores, list(streams.values()), config.pooling)
    if config.smoothing:
        scores = gaussian_filter1d(scores, config.smoothing)
    return np.asarray(config.floor + (1 - config.floor) * unit_range(scores))


def load(weights: Weights, config: PlusConfig, context: Context, **stats: float) -> Checkpoint:
    return Checkpoint(partial(score, weights, backgrounds_in(weights), config), stats, weights)


def fit(train: Sequence[Video], config: PlusConfig, context: Context) -> Iterator[Checkpoint]:
    widths = {name: rows.shape[1] for name, rows in streams_of(train[0]).items()}
    weights = {key("direction", name): np.zeros(width) for name, width in widths.items()}
    weights |= {key("transfer", name): np.array(0.0) for name in widths}
    yield load(dict(weights), config, context)

    if config.specificity:
        weights |= {key("background", name): frames for name, frames in sample_background(train).items()}
    backgrounds = backgrounds_in(weights)
    chosen = evenly(min(len(train), config.max_videos), len(train))
    targets = [teacher(train[index], backgrounds, config) for index in chosen]

    def features_of(name: str, index: int) -> Array:
        return streams_of(train[chosen[index]])[name]

    transfers = {}
    for name in widths:
        direction, transfer = distil(partial(features_of, name), targets, config.ridge)
        weights |= {key("direction", name): direction, key("transfer", name): np.array(transfer)}
        transfers[key("transfer", name)] = transfer
    yield load(weights, config, context, **transfers)
