"""The teacher: cues that say, without a label, which frames of one video are likely to matter."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.ndimage import convolve1d

from vsbench import Array, Video
from vsbench.io.arrays import unit_length
from vsbench.signals import contrast, distance_from_ends, shot_length
from vsbench_trsum.plus.config import PlusConfig

FEATURES = "features"
BACKGROUND_VIDEOS, BACKGROUND_STEPS = 64, 32
RELATED = 0.25
"""The share of the background's videos that may be on a video's own topic, and so are not held against it."""


def streams_of(video: Video) -> dict[str, Array]:
    return {FEATURES: video.features, **video.streams}


def evenly(count: int, of: int) -> Array:
    """(count,) indices that run from 0 to `of` - 1 in even steps."""
    return np.linspace(0, of - 1, count).round().astype(int)


def ranks(values: Array) -> Array:
    """Centred on zero and spanning one, so that no video or backbone counts for more through its scale."""
    # Importing scipy.stats for its rankdata would take as long as a fold's training.
    _, inverse, counts = np.unique(values.round(6), return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - counts / 2)[inverse] / len(values) - 0.5)


def leave_one_out(features: Array, decay: float) -> Array:
    """(steps,) the cosine distance from each frame to its neighbours, weighted by exp(-distance / decay)."""
    distance = np.abs(np.arange(-np.ceil(16 * decay), np.ceil(16 * decay) + 1))
    rebuilt = convolve1d(features, np.exp(-distance / decay) * (distance > 0), axis=0, mode="constant")
    norms = np.maximum(np.linalg.norm(rebuilt, axis=1), 1e-12)
    return np.asarray(1 - np.einsum("ij,ij->i", rebuilt, features) / norms)


def sample_background(videos: Sequence[Video]) -> dict[str, Array]:
    """For each stream, (videos, steps, dim) frames taken evenly from the training videos."""
    samples: dict[str, list[Array]] = {}
    for index in evenly(min(len(videos), BACKGROUND_VIDEOS), len(videos)):
        for name, rows in streams_of(videos[index]).items():
            samples.setdefault(name, []).append(rows[evenly(BACKGROUND_STEPS, len(rows))])
    return {name: np.stack(rows) for name, rows in samples.items()}


class Background:
    """What other videos show. Title cards, logos and talking heads turn up whatever the topic."""

    def __init__(self, frames: Array) -> None:
        self.mean = frames.mean((0, 1), dtype=np.float64)
        self.frames = np.stack([unit_length(video - self.mean) for video in frames])
        self.topics = unit_length(self.frames.mean(1))

    def specificity(self, features: Array) -> Array:
        """(steps,) the mean cosine distance from each frame to its best match in each unrelated video."""
        own = unit_length(features - self.mean)
        by_topic = np.argsort(-self.topics @ own.mean(0), kind="stable")
        unrelated = by_topic[int(np.ceil(RELATED * len(by_topic))) :]
        matches = sum(((self.frames[index] @ own.T).max(0) for index in unrelated), np.zeros(len(own)))
        return np.asarray(1 - matches / max(len(unrelated), 1))


def teacher(video: Video, backgrounds: Mapping[str, Background], config: PlusConfig) -> Array:
    """(steps,) the weighted mean of the cues' ranks."""
    streams = streams_of(video)
    cues = [
        (config.reconstruction, leave_one_out(streams[FEATURES], config.decay)),
        (config.contrast, contrast(streams[FEATURES])),
        (config.position, distance_from_ends(video)),
        (config.short_shots, -shot_length(video)),
        *((config.specificity, each.specificity(streams[name])) for name, each in backgrounds.items()),
    ]
    total = sum(weight for weight, _ in cues)
    return np.asarray(sum(weight * ranks(cue) for weight, cue in cues) / (total or 1))
