"""One video's labels, and the scoring of predictions against them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vsbench.api.protocol import Protocol
from vsbench.api.video import Video
from vsbench.io.arrays import Array
from vsbench.signals import blind_ranks, mean_ranks
from vsbench.summarization.datasets.identity import pad_or_cut
from vsbench.summarization.datasets.labels import Labels
from vsbench.summarization.metrics.correlation import Annotators, MeanSummary
from vsbench.summarization.metrics.fscore import SHIFTS, against_others, f_scores, reduce, shifted
from vsbench.summarization.metrics.knapsack import ShotMeans, budget_frames, knapsack
from vsbench.summarization.metrics.precision import average_precision, segment_means

RANDOM_DRAWS = 100
NO_CONTENT = 1e-6


class GroundTruth:
    """One video's labels, prepared for scoring.

    Scores are (sets, steps) or (sets, frames) floats. Finished summaries are (sets, frames) booleans.
    """

    def __init__(self, video: Video, labels: Labels, protocol: Protocol) -> None:
        self.video, self.reduction = video, protocol.reduction
        self.summaries, self.scores, self.gtscore = labels.summaries, labels.scores, labels.gtscore
        self.capacity = budget_frames(video.n_frames, protocol.budget)
        self.weights, self.lengths, self._averaged = labels.weights(video), video.shot_lengths, video.shots
        if labels.shot_spans is not None:
            # Mr.HiSum's evaluator averages from a shot's start to its end, and gives it one frame fewer.
            self.lengths, self._averaged = self.weights, labels.shot_spans.clip(max=video.n_frames - 1)
        self._means = ShotMeans(video.picks, self._averaged)
        ends = self.lengths.cumsum()
        # `reduceat` sums up to the next index, and gives one frame for an empty shot.
        padded = np.pad(self.summaries, ((0, 0), (0, 1)))
        sums = np.add.reduceat(padded, np.append(0, ends), axis=1, dtype=np.float64)
        self.overlap, self.marked = (sums[:, :-1] * (self.lengths > 0)).T, np.count_nonzero(padded, axis=1)

    @cached_property
    def annotators(self) -> Annotators | None:
        return None if self.scores is None else Annotators(self.scores)

    @cached_property
    def human_f(self) -> float:
        """The mean F of each annotator against the others."""
        if len(self.summaries) < 2:
            return math.nan
        # Not a matrix product, for which BLAS would wait for a thread on each core of a busy machine.
        bits = np.packbits(self.summaries, axis=1)
        overlap = np.array([np.bitwise_count(bits & each).sum(1, dtype=np.float64) for each in bits])
        pairs = f_scores(overlap, self.marked, self.marked)
        return float(reduce(against_others(pairs), self.reduction).mean())

    @cached_property
    def random_f(self) -> float:
        """The mean F of uniform noise. The draws are seeded, so every row has the same baseline."""
        video = self.video
        rng = np.random.default_rng([video.n_frames, video.steps, len(video.shots)])
        return float(self.f_score(rng.random((RANDOM_DRAWS, video.steps))).mean())

    def kept_frames(self, scores: Array) -> Array:
        """(frames,) booleans: the summary that one prediction gives."""
        if scores.dtype == bool:
            return scores.copy()
        return pad_or_cut(self.summary(scores[None])[0].repeat(self.lengths), self.video.n_frames)

    def summary(self, scores: Array) -> Array:
        """(sets, shots) which shots each set of scores selects."""
        per_step = scores.shape[1] == self.video.steps
        means = self._means if per_step else ShotMeans(np.arange(self.video.n_frames), self._averaged)
        return knapsack(means(scores), self.weights, self.capacity)

    def f_score(self, scores: Array) -> Array:
        if scores.dtype == bool:
            overlap, kept = (scores.astype(np.float32) @ self.summaries.T).astype(np.float64), scores.sum(1)
        else:
            chosen = self.summary(scores)
            overlap, kept = chosen @ self.overlap, chosen @ self.lengths
        return reduce(f_scores(overlap, kept, self.marked), self.reduction)

    def at_picks(self, scores: Array) -> Array:
        return scores if scores.shape[-1] == self.video.steps else scores[..., self.video.picks]

    @cached_property
    def _blind(self) -> tuple[Array, Array, Array]:
        """(3, steps) a constant and the two terms of `blind`, their pseudo-inverse, and `blind`'s ranks."""
        terms = np.vstack([np.ones(self.video.steps), blind_ranks(self.video)])
        return terms, np.linalg.pinv(terms, rtol=1e-10), mean_ranks(terms.sum(0))

    def content(self, scores: Array) -> Array:
        """(sets, steps) the scores' ranks, less their least-squares fit on position and shot length."""
        terms, inverse, blind = self._blind
        ranks = np.array([mean_ranks(row) for row in self.at_picks(scores)])
        # Not a matrix product, which may round equal steps differently, and so break their ties.
        left = ranks - ((ranks @ inverse)[:, :, None] * terms).sum(1)
        # The rank of a sum is not linear in its terms, so the fit alone would leave `blind` a trace.
        is_blind = (ranks == blind).all(1, keepdims=True)
        return np.asarray(np.where(is_blind | (np.abs(left) < NO_CONTENT), 0, left))

    def ranks(self, scores: Array) -> tuple[Array, Array]:
        if self.annotators is None or scores.dtype == bool:
            return np.full(len(scores), np.nan), np.full(len(scores), np.nan)
        tau, rho = self.annotators.correlate(self.at_picks(scores))
        return tau.mean(1), rho.mean(1)


@dataclass(frozen=True)
class Prediction:
    """What a Metric gets: one run's prediction for one test video, with that video's labels."""

    truth: GroundTruth
    stored: Array

    @property
    def video(self) -> Video:
        return self.truth.video

    @property
    def scores(self) -> Array | None:
        """(steps,), or None for a finished summary."""
        return None if self.stored.dtype == bool else self.truth.at_picks(self.stored).copy()

    @property
    def summary(self) -> Array:
        """(frames,) booleans: the frames that the summary keeps."""
        return self._summary.copy()

    @cached_property
    def _summary(self) -> Array:
        return self.truth.kept_frames(self.stored)

    @property
    def user_summary(self) -> Array:
        """(annotators, frames) booleans."""
        return self.truth.summaries

    @property
    def user_scores(self) -> Array | None:
        """(annotators, steps)."""
        return self.truth.scores

    @property
    def gtscore(self) -> Array | None:
        """(steps,)."""
        return self.truth.gtscore

    @cached_property
    def f_scores(self) -> Array:
        """(21,) F, and then F after each shift in time."""
        if (self.stored == self.stored[0]).all():  # no shift changes it
            return self.truth.f_score(self.stored[None]).repeat(1 + SHIFTS)
        return self.truth.f_score(np.vstack([self.stored, shifted(self.stored)]))

    @cached_property
    def f_score(self) -> float:
        """Without the cost of the shifts."""
        return float(self.truth.f_score(self._summary[None])[0])

    @cached_property
    def ranks(self) -> Array:
        """Tau, rho, and tau of the content."""
        own = self.stored[None]
        if self.scores is None or self.user_scores is None:
            return np.full(3, np.nan)
        tau, rho = self.truth.ranks(np.vstack([self.truth.at_picks(own), self.truth.content(own)]))
        return np.array([tau[0], rho[0], tau[1]])

    @cached_property
    def summary_ranks(self) -> Array:
        return MeanSummary(self.user_summary).correlate(self.summary)

    @cached_property
    def _segments(self) -> list[Array]:
        return [segment_means(each) for each in (self.scores, self.gtscore) if each is not None]

    def average_precision(self, share: float) -> float:
        return (
            average_precision(self._segments[0], self._segments[1], share) if self._segments[1:] else math.nan
        )
