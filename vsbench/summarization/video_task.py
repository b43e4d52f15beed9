"""What all tasks share in which a summarizer scores each step of a Video."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from vsbench.api.method import INPUTS
from vsbench.api.task import Dataset, Task
from vsbench.api.video import Video
from vsbench.io.arrays import Array

COST_STEPS = 128
RAW_SAMPLE_STEPS = 12
"""A method that reads captions or frames may take seconds or money for each, so `check` gives it few."""


class VideoTask(Task):
    """Every summarizer runs under it. A subclass reads its own files, and has its own judge and metrics."""

    @property
    def method_task(self) -> str:
        return "summary"

    def accept(self, item: Video, prediction: Any) -> Array:
        if (shape := np.shape(prediction)) != (item.steps,):
            raise ValueError(f"the scores have shape {shape}, and the video has {item.steps} steps")
        return self.finite(prediction)

    def accept_outside(self, item: Video, prediction: Any) -> Array:
        """As `accept`, for scores from an export or from `vsbench.evaluate`."""
        return self.accept(item, prediction)

    @staticmethod
    def finite(prediction: Any) -> Array:
        with np.errstate(over="ignore"):
            scores = np.asarray(prediction).astype(np.float32)
        if not np.isfinite(scores).all():
            raise ValueError("the scores hold NaN or infinity")
        return scores

    def samples(self) -> Dataset:
        from vsbench.summarization.samples import samples

        return samples()

    def sample_streams(self, item: Video, names: Sequence[str]) -> Video:
        from vsbench.summarization.samples import projected

        return item.with_streams({name: projected(item, seed) for seed, name in enumerate(names)})

    def sample_inputs(self, item: Video, names: Sequence[str]) -> Video:
        from vsbench.summarization.samples import beginning, with_synthetic_inputs

        return with_synthetic_inputs(beginning(item, RAW_SAMPLE_STEPS), names) if names else item

    def sample_labels(self, items: Sequence[Video]) -> list[Array]:
        return [np.abs(item.features[:, 0]) for item in items]

    def fingerprint(self, item: Video) -> dict[str, Any]:
        stored = vars(item)  # where features stay on disk, this holds their hash
        streams = {"streams": stored["streams"].stored} if item.streams else {}
        raw = {name: getattr(stored[name], "checksum", stored[name]) for name in INPUTS if stored[name]}
        return {name: stored[name] for name in ("features", "picks", "n_frames", "shots")} | streams | raw

    def cost_item(self, like: Video) -> Video:
        from vsbench.summarization.samples import random_video, with_synthetic_inputs

        streams = {
            name: random_video(COST_STEPS, each.shape[1]).features for name, each in like.streams.items()
        }
        video = random_video(COST_STEPS, like.dim).with_streams(streams)
        return with_synthetic_inputs(video, [name for name in INPUTS if getattr(like, name)])
