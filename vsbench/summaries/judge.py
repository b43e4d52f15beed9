"""Scores summarizers' predictions against the annotators."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from vsbench.api import Array, Video
from vsbench.data.labels import read_labels
from vsbench.data.videos import refuse
from vsbench.files import digest
from vsbench.metrics.fscore import against_others, f_scores, reduce, shifted
from vsbench.metrics.ranks import Annotators
from vsbench.metrics.summary import ShotMeans, budget_frames, knapsack, no_fit
from vsbench.protocol import Protocol
from vsbench.summaries.inputs import folds_of, open_videos
from vsbench.task import Judge

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_KNAPSACK_CELLS = 4 * 10**9


class Marks:
    """One video's labels, prepared for scoring.

    Scores are (sets, steps) or (sets, frames) floats. Finished summaries are (sets, frames) booleans.
    """

    def __init__(self, video: Video, summaries: Array, scores: Array | None, protocol: Protocol) -> None:
        self.video, self.summaries, self.scores = video, summaries, scores
        self.reduction, self.capacity = protocol.reduction, budget_frames(video.n_frames, protocol.budget)
        self.means = ShotMeans(video.picks, video.shots)
        self.overlap = np.add.reduceat(summaries, video.shots[:, 0], axis=1, dtype=np.float64).T
        self.marked = self.overlap.sum(0)

    @cached_property
    def annotators(self) -> Annotators | None:
        return None if self.scores is None else Annotators(self.scores)

    def summary(self, scores: Array) -> Array:
        """(sets, shots) which shots each set of scores selects."""
        per_step = scores.shape[1] == self.video.steps
        means = self.means if per_step else ShotMeans(np.arange(self.video.n_frames), self.video.shots)
        return knapsack(means(scores), means.lengths, self.capacity)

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


class SummaryJudge(Judge):
    def __init__(self, protocol: Protocol, path: Path) -> None:
        source = open_videos(path, protocol.dataset)
        labels = read_labels(source, protocol.ranks, protocol.numbering)
        refuse(path, labels.problems)
        self.index = source.index
        self.tests = [fold.test for fold in folds_of(protocol, source)]
        tested = dict.fromkeys(key for test in self.tests for key in test)
        # An average over only the videos that happen to have scores would mislead.
        scores = labels.scores if tested.keys() <= labels.scores.keys() else {}
        self.marks = {
            key: Marks(source.videos[key], labels.summaries[key], scores.get(key), protocol) for key in tested
        }
        self.notes = labels.notes
        for key, marks in self.marks.items():
            if len(marks.video.shots) * marks.capacity > MAX_KNAPSACK_CELLS:
                refuse(path, [f"{key}: its shots times its budget pass the limit of {MAX_KNAPSACK_CELLS:,}"])
            self.notes += no_fit(key, marks.means.lengths, protocol.budget)
        self.digest = digest({key: [m.summaries, m.scores, m.video.shots] for key, m in self.marks.items()})

    def curve(self, key: str, predictions: Array) -> Array:
        return self.marks[key].f_score(predictions)

    def score(self, key: str, prediction: Array) -> dict[str, float]:
        marks = self.marks[key]
        f = marks.f_score(np.vstack([prediction, shifted(prediction)]))
        tau, rho = marks.ranks(prediction[None])
        return {
            "f_score": float(f[0]),
            "f_shifted": float(f[1:].mean()),
            "tau": tau.item(),
            "rho": rho.item(),
        }

    def name(self, key: str) -> str:
        return self.index.name(key)

    def length(self, key: str, prediction: Array) -> float | None:
        return float(prediction.mean()) if prediction.dtype == bool else None

    def over_budget(self, key: str, prediction: Array) -> bool:
        return bool(prediction.dtype == bool and prediction.sum() > self.marks[key].capacity)

    def human(self, key: str) -> dict[str, float] | None:
        marks = self.marks[key]
        if len(marks.summaries) < 2:
            return None
        theirs = marks.summaries.astype(np.float32)
        pairs = f_scores((theirs @ theirs.T).astype(np.float64), marks.marked, marks.marked)
        row = dict.fromkeys(("f_shifted", "tau", "rho"), math.nan)
        if marks.annotators and len(marks.annotators.scores) > 1:
            tau, rho = marks.annotators.correlate(marks.annotators.scores)
            row |= {"tau": float(against_others(tau).mean()), "rho": float(against_others(rho).mean())}
        return {"f_score": float(reduce(against_others(pairs), marks.reduction).mean()), **row}

    def show(self, key: str, predictions: Mapping[str, Any], figure: Figure) -> None:
        from vsbench.summaries.drawing import draw_video

        draw_video(self.marks[key], predictions, figure)
