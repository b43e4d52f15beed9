"""Synthetic videos, for measuring cost and for the conformance suite."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vsbench.api.task import Dataset, Fold
from vsbench.api.video import Video
from vsbench.io.arrays import Array, unit_length
from vsbench.summarization.datasets.fields import USUAL_STRIDE
from vsbench.summarization.shots import shots_from_cuts

_THINGS = ("dog", "red bicycle", "man who is singing", "café sign")


def random_video(steps: int, dim: int = 32, seed: int = 0, shot_steps: int = 10) -> Video:
    features = unit_length(np.random.default_rng(seed).random((steps, dim)) ** 3)
    picks, n_frames = np.arange(steps) * USUAL_STRIDE, steps * USUAL_STRIDE
    return Video(features, picks, n_frames, shots_from_cuts(picks[shot_steps::shot_steps], n_frames))


def projected(video: Video, seed: int) -> Array:
    """(steps, 12) a stream that repeats, or is all zero, wherever the video's features do."""
    return unit_length(video.features @ np.random.default_rng(seed).standard_normal((video.dim, 12)))


def beginning(video: Video, steps: int) -> Video:
    """At most this many steps of it."""
    n_frames = min(video.n_frames, steps * USUAL_STRIDE)
    shots = video.shots[video.shots[:, 0] < n_frames].clip(max=n_frames - 1)
    streams = {name: rows[:steps] for name, rows in video.streams.items()}
    return Video(video.features[:steps], video.picks[:steps], n_frames, shots, streams)


def with_synthetic_inputs(video: Video, names: Sequence[str]) -> Video:
    """Captions and small frames that repeat, or are blank, wherever the video's features do."""
    colours = (255 * np.abs(projected(video, 0))).astype(np.uint8).reshape(-1, 2, 2, 3)
    captions = (
        f"a {_THINGS[each.argmax() % len(_THINGS)]} in the street" * bool(each.any()) for each in colours
    )
    made = {
        "captions": tuple(captions),
        "query": "How to wash a dog",
        "frames": tuple(colours.repeat(12, 1).repeat(16, 2)),
    }
    return video.with_inputs(**{name: made[name] for name in names})


def samples() -> Dataset:
    usual = random_video(70)
    awkward = {
        "a video of 1 step": random_video(1),
        "a video of 2 steps": random_video(2, shot_steps=1),
        "a video of 19 steps": random_video(19),
        "a video of one shot": random_video(60, shot_steps=60),
        "a video of identical rows": replace(usual, features=usual.features[[0] * 70]),
        "a video of all-zero rows": replace(usual, features=0 * usual.features),
        "a video with some all-zero rows": replace(
            usual, features=usual.features * (usual.picks % 2 == 0)[:, None]
        ),
    }
    items = {"a usual video": random_video(150, seed=1), **awkward}
    items["a video of 3000 steps"] = random_video(3000)
    return Dataset(items, [Fold(list(items)[:-1], list(items))], "synthetic", synthetic=True)
