"""Scores that never look at a pixel. A method has learned something only if it beats these."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from vsbench import Array, Checkpoint, Context, Method, Video, hookimpl
from vsbench.signals import blind_ranks, distance_from_ends, shot_length, unit_range


def random(train: Sequence[Video], config: object, context: Context) -> Iterator[Checkpoint]:
    def predict(videos: Sequence[Video]) -> Iterator[Array]:
        earlier = Counter[int]()  # videos of the same length must not all get the same noise
        for video in videos:
            yield np.random.default_rng([context.seed, video.n_frames, earlier[video.n_frames]]).random(
                video.steps
            )
            earlier[video.n_frames] += 1

    yield Checkpoint(predict, batched=True)


def constant(train: Sequence[Video], config: object, context: Context) -> Iterator[Checkpoint]:
    yield Checkpoint(lambda video: np.full(video.steps, 0.5))


def position(train: Sequence[Video], config: object, context: Context) -> Iterator[Checkpoint]:
    yield Checkpoint(lambda video: unit_range(distance_from_ends(video)))


def short_shots(train: Sequence[Video], config: object, context: Context) -> Iterator[Checkpoint]:
    yield Checkpoint(lambda video: 1 - unit_range(shot_length(video)) / 2)


def early(train: Sequence[Video], config: object, context: Context) -> Iterator[Checkpoint]:
    yield Checkpoint(lambda video: np.linspace(1, 0.5, video.steps))


def blind(train: Sequence[Video], config: object, context: Context) -> Iterator[Checkpoint]:
    yield Checkpoint(lambda video: 0.5 + blind_ranks(video).sum(0) / (4 * video.steps))


@hookimpl
def vsbench_methods() -> list[Method]:
    fixed = [
        ("constant", constant, "0.5 everywhere"),
        ("position", position, "Distance from the nearer end"),
        ("short-shots", short_shots, "Shorter shots first"),
        ("early", early, "Earlier steps first"),
        ("blind", blind, "position and short-shots together"),
    ]
    return [
        Method("random", random, description="Uniform noise", reference=True),
        *(
            Method(name, fit, description=text, reference=True, deterministic=True)
            for name, fit, text in fixed
        ),
    ]
