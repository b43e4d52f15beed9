"""Scores summarizers' predictions against the annotators."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from vsbench.api import Array, Judge
from vsbench.api.protocol import Protocol
from vsbench.io.files import digest
from vsbench.summarization.datasets.features import raise_problems
from vsbench.summarization.datasets.labels import read_labels
from vsbench.summarization.ground_truth import GroundTruth
from vsbench.summarization.inputs import folds_of, open_videos, require_labels
from vsbench.summarization.metrics.fscore import against_others, f_scores, reduce, shifted
from vsbench.summarization.metrics.knapsack import budget_notes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_KNAPSACK_CELLS = 4 * 10**9


class SummaryJudge(Judge):
    def __init__(self, protocol: Protocol, path: Path, validation: Sequence[str] | None = None) -> None:
        """It holds the labels of every test video, or else of the `validation` videos alone."""
        source = open_videos(path, protocol.dataset)
        require_labels(source, set(validation or ()), "validation")
        labels = read_labels(source, protocol.ranks and not validation, protocol.numbering, validation)
        raise_problems(path, labels.problems)
        self.index = source.index
        self.tests = [fold.test for fold in folds_of(protocol, source)]
        tested = dict.fromkeys(validation or (key for test in self.tests for key in test))
        # An average over only the videos that happen to have scores would mislead.
        scores = labels.scores if tested.keys() <= labels.scores.keys() else {}
        self.ground_truth = {
            key: GroundTruth(source.videos[key], labels.summaries[key], scores.get(key), protocol)
            for key in tested
        }
        self.notes = labels.notes
        for key, truth in self.ground_truth.items():
            if len(truth.video.shots) * truth.capacity > MAX_KNAPSACK_CELLS:
                problem = f"{key}: its shots times its budget pass the limit of {MAX_KNAPSACK_CELLS:,}"
                raise_problems(path, [problem])
            self.notes += budget_notes(key, truth.means.lengths, protocol.budget)
        hashed = {key: [t.summaries, t.scores, t.video.shots] for key, t in self.ground_truth.items()}
        self.digest = digest(hashed)

    def curve(self, key: str, predictions: Array) -> Array:
        return self.ground_truth[key].f_score(predictions)

    def score(self, key: str, prediction: Array) -> dict[str, float]:
        truth = self.ground_truth[key]
        f = truth.f_score(np.vstack([prediction, shifted(prediction)]))
        tau, rho = truth.ranks(prediction[None])
        ranks = {"tau": tau.item(), "rho": rho.item()}
        return {"f_score": float(f[0]), "f_shifted": float(f[1:].mean()), **ranks}

    def name(self, key: str) -> str:
        return self.index.name(key)

    def length(self, key: str, prediction: Array) -> float | None:
        return float(prediction.mean()) if prediction.dtype == bool else None

    def over_budget(self, key: str, prediction: Array) -> bool:
        return bool(prediction.dtype == bool and prediction.sum() > self.ground_truth[key].capacity)

    def human(self, key: str) -> dict[str, float] | None:
        truth = self.ground_truth[key]
        if len(truth.summaries) < 2:
            return None
        theirs = truth.summaries.astype(np.float32)
        pairs = f_scores((theirs @ theirs.T).astype(np.float64), truth.marked, truth.marked)
        row = dict.fromkeys(("f_shifted", "tau", "rho"), math.nan)
        if truth.annotators and len(truth.annotators.scores) > 1:
            tau, rho = truth.annotators.correlate(truth.annotators.scores)
            row |= {"tau": float(against_others(tau).mean()), "rho": float(against_others(rho).mean())}
        return {"f_score": float(reduce(against_others(pairs), truth.reduction).mean()), **row}

    def show(self, key: str, predictions: Mapping[str, Any], figure: Figure) -> None:
        from vsbench.summarization.timeline import draw_timeline

        draw_timeline(self.ground_truth[key], predictions, figure)
