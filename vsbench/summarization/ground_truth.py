"""One video's labels, and the scoring of predictions against them."""

from functools import cached_property

import numpy as np

from vsbench.api import Array, Video
from vsbench.api.protocol import Protocol
from vsbench.summarization.metrics.correlation import Annotators
from vsbench.summarization.metrics.fscore import f_scores, reduce
from vsbench.summarization.metrics.knapsack import ShotMeans, budget_frames, knapsack


class ShotChooser:
    """Turns one video's scores into summaries. It needs no label."""

    def __init__(self, video: Video, budget: float) -> None:
        self.video, self.capacity = video, budget_frames(video.n_frames, budget)
        self.means = ShotMeans(video.picks, video.shots)

    def summary(self, scores: Array) -> Array:
        """(sets, shots) which shots each set of scores selects."""
        per_step = scores.shape[1] == self.video.steps
        means = self.means if per_step else ShotMeans(np.arange(self.video.n_frames), self.video.shots)
        return knapsack(means(scores), means.lengths, self.capacity)

    def kept_frames(self, scores: Array) -> Array:
        """(frames,) booleans: the summary that one set of scores gives."""
        return (
            scores if scores.dtype == bool else np.repeat(self.summary(scores[None])[0], self.means.lengths)
        )


class GroundTruth(ShotChooser):
    """One video's labels, prepared for scoring.

    Scores are (sets, steps) or (sets, frames) floats. Finished summaries are (sets, frames) booleans.
    """

    def __init__(self, video: Video, summaries: Array, scores: Array | None, protocol: Protocol) -> None:
        super().__init__(video, protocol.budget)
        self.summaries, self.scores, self.reduction = summaries, scores, protocol.reduction
        self.overlap = np.add.reduceat(summaries, video.shots[:, 0], axis=1, dtype=np.float64).T
        self.marked = self.overlap.sum(0)

    @cached_property
    def annotators(self) -> Annotators | None:
        return None if self.scores is None else Annotators(self.scores)

    def f_score(self, scores: Array) -> Array:
        if scores.dtype == bool:
            overlap, length = scores.astype(np.float32) @ self.summaries.T, scores.sum(1)
        else:
            chosen = self.summary(scores)
            overlap, length = chosen @ self.overlap, chosen @ self.means.lengths
        return reduce(f_scores(overlap.astype(np.float64), length, self.marked), self.reduction)

    def at_picks(self, scores: Array) -> Array:
        return scores if scores.shape[-1] == self.video.steps else scores[..., self.video.picks]

    def ranks(self, scores: Array) -> tuple[Array, Array]:
        if self.annotators is None or scores.dtype == bool:
            return np.full(len(scores), np.nan), np.full(len(scores), np.nan)
        tau, rho = self.annotators.correlate(self.at_picks(scores))
        return tau.mean(1), rho.mean(1)
