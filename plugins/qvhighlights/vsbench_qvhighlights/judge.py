"""Scores predictions against the annotators."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from vsbench import Array, Judge
from vsbench.io.files import digest
from vsbench_qvhighlights.labels import BEST, Query
from vsbench_qvhighlights.layout import STEP_SECONDS
from vsbench_qvhighlights.metrics import average_precision

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RELEASED = "62eaa5a39e0a75c5222ee9fd"
"""The digest of the released validation labels."""


class Case(NamedTuple):
    """What a Metric gets."""

    scores: Array
    """About one for each step. They have not been cut or padded."""
    user_scores: Array
    """(annotators, steps) from 0 to 4."""

    @property
    def positive(self) -> Array:
        return np.asarray(self.user_scores == BEST)


class HighlightJudge(Judge):
    def __init__(self, queries: Mapping[str, Query], is_test_set: bool = True) -> None:
        self._queries, self._scores = queries, {key: each.scores() for key, each in queries.items()}
        self.digest = digest({key: [each.vid, self._scores[key]] for key, each in queries.items()})
        self.departures = ["other labels"] * (is_test_set and self.digest != RELEASED)

    def case(self, key: str, prediction: Array) -> Case:
        return Case(prediction.copy(), self._scores[key].copy())

    def curve(self, key: str, predictions: Array) -> Array:
        return average_precision(predictions, self._scores[key] == BEST)

    def name(self, key: str) -> str:
        return self._queries[key].vid

    def unit(self, key: str) -> str:
        return self._queries[key].source

    def show(self, key: str, predictions: Mapping[str, Any], figure: Figure) -> None:
        """A strip for the annotators, and below it one for each prediction."""
        query = "\n".join(textwrap.wrap(self._queries[key].query, int(16 * figure.get_figwidth())))
        curves = {f"Annotators' mean score for:\n{query}": self._scores[key].mean(0), **predictions}
        positive = np.flatnonzero((self._scores[key] == BEST).any(0))
        figure.set_figheight(0.45 + sum(0.6 + 0.12 * name.count("\n") for name in curves))
        strips = figure.subplots(len(curves), sharex=True, squeeze=False)[:, 0]
        for number, (axes, (name, curve)) in enumerate(zip(strips, curves.items(), strict=True)):
            spans = [(STEP_SECONDS * step, STEP_SECONDS) for step in positive]
            axes.broken_barh(spans, (0, 1), color="#f6d29b", lw=0, transform=axes.get_xaxis_transform())
            axes.plot(
                (np.arange(len(curve)) + 0.5) * STEP_SECONDS, curve, "C0" if number else "black", lw=0.7
            )
            axes.set_title(name, loc="left", fontsize=7, pad=2)
            axes.locator_params("y", nbins=2)
        strips[0].set(ylim=(-0.1, BEST + 0.1), yticks=[0, BEST], xlim=(0, self._queries[key].duration))
        strips[-1].set_xlabel("seconds (shaded: very good for some annotator)")
