"""Scores summarizers' predictions against the annotators."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np

from vsbench.api.protocol import Protocol
from vsbench.api.task import Judge
from vsbench.io.arrays import Array
from vsbench.io.files import digest
from vsbench.summarization.columns import MAIN
from vsbench.summarization.datasets.catalog import CATALOG, MRHISUM_SPLIT
from vsbench.summarization.datasets.features import raise_problems
from vsbench.summarization.datasets.labels import LabelReader, Labels
from vsbench.summarization.datasets.scan import MOST_HELD
from vsbench.summarization.datasets.standard import changed_parts
from vsbench.summarization.ground_truth import GroundTruth, Prediction
from vsbench.summarization.inputs import folds_of, open_videos, require_labels
from vsbench.summarization.metrics.fscore import against_others
from vsbench.summarization.metrics.knapsack import budget_frames, budget_notes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_KNAPSACK_CELLS = 4 * 10**9
MOST_NOTES = 5
FAR = 1.5
"""A budget that is this many times longer or shorter than the annotators' summaries gets a note."""
PREPARED = 64
"""About how many bytes a GroundTruth takes for each step and annotator."""


class GroundTruths(Mapping[str, GroundTruth]):
    """The labels of some videos, checked and hashed. Those that don't fit in memory are read when needed."""

    def __init__(self, reader: LabelReader, keys: Iterable[str], protocol: Protocol) -> None:
        self._reader, self._protocol = reader, protocol
        self._held: dict[str, Labels] = {}
        self._absent: dict[str, None] = {}
        self.categories: dict[str, str] = {}
        self.empty: list[str] = []
        """A note for each video that can only get an empty summary."""
        self.shares: list[float] = []
        """How much of each video its annotators' summaries keep."""
        self.changed: set[str] = set()
        """The parts in which some video differs from the standard dataset's."""
        self._truth = cache(self._prepare)
        hashes, size = {}, 0
        for key, labels in reader.read(keys):
            video = reader.source.videos[key]
            hashes[key], self.categories[key] = digest([labels, video.shots]), labels.category
            self.empty += budget_notes(key, labels.weights(video), protocol.budget, video.n_frames)
            self.shares.append(np.count_nonzero(labels.summaries) / labels.summaries.size)
            if protocol.dataset in CATALOG:
                standard = CATALOG[protocol.dataset].videos[reader.source.index.standard[key]]
                self.changed |= changed_parts(standard, video, labels)
            # An average over only the videos that happen to have these would mislead.
            self._absent |= {name: None for name in ("scores", "gtscore") if getattr(labels, name) is None}
            size += labels.summaries.nbytes + PREPARED * video.steps * len(labels.summaries)
            if size <= MOST_HELD:
                self._held[key] = labels
            else:
                self._truth = lru_cache(maxsize=1)(self._prepare)
        self.digest = digest(hashes)

    def _prepare(self, key: str) -> GroundTruth:
        labels = self._held.get(key) or self._reader.read_again(key)
        for array in (labels.summaries, labels.scores, labels.gtscore):
            if array is not None:
                array.setflags(write=False)  # plugins' metrics get them
        return GroundTruth(self._reader.source.videos[key], replace(labels, **self._absent), self._protocol)  # type: ignore[arg-type]

    def __getitem__(self, key: str) -> GroundTruth:
        return self._truth(key)

    def __iter__(self) -> Iterator[str]:
        return iter(self.categories)

    def __len__(self) -> int:
        return len(self.categories)


def _budget_note(share: float, budget: float) -> list[str]:
    note = (
        f"The budget is {budget:.0%} of a video, and the annotators' summaries keep {share:.0%} on average. "
        "F rewards a summary of their length, so it says little here."
    )
    return [] if share / FAR <= budget <= share * FAR else [note]


class SummaryJudge(Judge):
    def __init__(self, protocol: Protocol, path: Path, validation: Sequence[str] | None = None) -> None:
        """It holds the labels of every test video, or else of the `validation` videos alone."""
        source = open_videos(path, protocol.dataset)
        require_labels(source, set(validation or ()), "validation")
        self.index = source.index
        self._last: Prediction | None = None
        folds = folds_of(protocol, source)
        self.tests = [fold.test for fold in folds]
        keys = dict.fromkeys(validation or (key for test in self.tests for key in test))
        reader = LabelReader(source, protocol.ranks and not validation, protocol.numbering)
        self.ground_truth = GroundTruths(reader, keys, protocol)
        raise_problems(path, reader.problems)
        for key, video in ((key, source.videos[key]) for key in keys):
            if len(video.shots) * budget_frames(video.n_frames, protocol.budget) > MAX_KNAPSACK_CELLS:
                problem = f"{key}: its shots times its budget pass the limit of {MAX_KNAPSACK_CELLS:,}"
                raise_problems(path, [problem])
        empty = self.ground_truth.empty
        more = [f"So do {len(empty) - MOST_NOTES} more videos."] * (len(empty) > MOST_NOTES)
        self.notes, self.digest = reader.notes + empty[:MOST_NOTES] + more, self.ground_truth.digest
        self.notes += _budget_note(fmean(self.ground_truth.shares), protocol.budget)
        self.departures = [f"other {part}" for part in sorted(self.ground_truth.changed)]
        sizes = [(len(fold.train), len(fold.validation), len(fold.test)) for fold in folds]
        if protocol.dataset == "mrhisum" and sizes != [MRHISUM_SPLIT]:
            self.departures = ["other videos than in its authors' split"]

    def curve(self, key: str, predictions: Array) -> Array:
        return self.ground_truth[key].f_score(predictions)

    def case(self, key: str, prediction: Array) -> Prediction:
        """The last one is kept, so that all metrics share one knapsack."""
        last, truth = self._last, self.ground_truth[key]
        if not (
            last
            and last.truth is truth
            and last.stored.dtype == prediction.dtype
            and np.array_equal(last.stored, prediction)
        ):
            self._last = last = Prediction(truth, prediction.copy())
        return last

    def category(self, key: str) -> str:
        return self.ground_truth.categories[key]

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
        row = {each.name: math.nan for each in MAIN} | {"f_score": truth.human_f}
        if truth.annotators and len(truth.annotators.scores) > 1:
            tau, rho = truth.annotators.correlate(truth.annotators.scores)
            content, _ = truth.annotators.correlate(truth.content(truth.annotators.scores))
            pairs = {"tau": tau, "rho": rho, "tau_content": content}
            row |= {name: float(against_others(values).mean()) for name, values in pairs.items()}
        return row

    def show(self, key: str, predictions: Mapping[str, Any], figure: Figure) -> None:
        from vsbench.summarization.timeline import draw_timeline

        draw_timeline(self.ground_truth[key], predictions, figure)
