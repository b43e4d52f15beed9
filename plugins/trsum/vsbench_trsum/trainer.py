"""What the trainers of both stages share: the videos of the current epoch, and their features."""

from collections.abc import Sequence

import numpy as np

from vsbench import Array, Context, Video, Weights
from vsbench.compute import prepare
from vsbench_trsum.batching import Features
from vsbench_trsum.config import GeneratorConfig
from vsbench_trsum.projection import fit_projection


class Trainer:
    """If the training videos have more than `max_steps` steps in all, each epoch samples from them afresh.

    That bounds the memory, and also the number of updates, as too many of them make the summarizer worse.
    """

    def __init__(
        self,
        videos: Sequence[Video],
        config: GeneratorConfig,
        context: Context,
        stage: int,
        projection: Weights | None = None,
    ) -> None:
        self.context, self.device = context, context.device
        self.rng = np.random.default_rng([context.seed, stage])
        self._all, self._steps = videos, np.array([video.steps for video in videos])
        self._max_steps = config.max_steps
        self._sampled = 0 < config.max_steps < int(self._steps.sum())
        prepare(self.device, small_caches=self._sampled)  # on a large dataset, memory matters more
        self._choose_videos()
        self.projection = fit_projection(self.videos, config, self.rng) if projection is None else projection
        self.features = Features(self.videos, self.projection, context)

    def _choose_videos(self) -> None:
        self.chosen: Array = np.arange(len(self._all))
        if self._sampled:
            order = self.rng.permutation(self.chosen)
            self.chosen = np.sort(order[: self._steps[order].cumsum().searchsorted(self._max_steps) + 1])
        self.videos = [self._all[index] for index in self.chosen.tolist()]

    def start_epoch(self) -> None:
        if self._sampled:
            self._choose_videos()
            self.features = Features(self.videos, self.projection, self.context)
