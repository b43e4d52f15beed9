"""Draws one video's scores against the annotators', with its shots and summaries."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D

from vsbench.api.video import Video
from vsbench.io.arrays import Array
from vsbench.summarization.ground_truth import GroundTruth

LEFT, RIGHT, BOTTOM = 0.34, 0.12, 0.42
STRIP, LINE, GAP, TICK = 0.3, 0.115, 0.08, 0.03
"""The margins, and the heights of a curve, a line of text, the space between strips and a tick, in inches."""
KEPT = "#f6d29b"


class Timeline:
    """Draws at (frame, inches above the figure's foot).

    It uses no matplotlib axes, which would take three times as long. A page has dozens of these figures.
    """

    def __init__(self, figure: Figure, video: Video) -> None:
        self.figure, self.video = figure, video
        self.inches_per_frame = (figure.get_figwidth() - LEFT - RIGHT) / video.n_frames
        self.transform = (
            Affine2D().scale(self.inches_per_frame, 1).translate(LEFT, 0) + figure.dpi_scale_trans
        )

    def text(self, frame: float, y: float, text: str, **look: Any) -> None:
        self.figure.text(frame, y, text, transform=self.transform, **look)

    def shapes(self, corners: Any, **look: Any) -> None:
        """`corners` is (shapes, corners, 2). A shape with two corners is a line."""
        if len(corners):
            codes = [Path.MOVETO, *[Path.LINETO] * (len(corners[0]) - 1)] * len(corners)
            path = Path(np.reshape(corners, (-1, 2)), codes)
            self.figure.add_artist(PathPatch(path, transform=self.transform, **look))

    def axis(self) -> None:
        y, frames = BOTTOM - GAP, self.video.n_frames
        ticks = [
            each
            for each in MaxNLocator(5, steps=[1, 2, 5], integer=True).tick_values(0, frames)
            if each <= frames
        ]
        self.shapes([[(0, y), (frames, y)], *([(x, y), (x, y - TICK)] for x in ticks)], fill=False, lw=0.5)
        for x in ticks:
            self.text(x, y - 0.13, f"{x:.0f}", ha="center")
        self.text(frames / 2, y - 0.27, "frame (shaded: the summary; small ticks: shots)", ha="center")

    def shade(self, floor: float, kept: Array) -> None:
        """`kept` is (frames,) booleans."""
        spans, top = np.flatnonzero(np.diff(kept, prepend=False, append=False)).reshape(-1, 2), floor + STRIP
        self.shapes([[(a, floor), (b, floor), (b, top), (a, top)] for a, b in spans], facecolor=KEPT, lw=0)

    def strip(self, floor: float, name: str, curve: Array, scale: tuple[float, float], colour: str) -> None:
        """`curve` is (steps,). The strip's floor and ceiling are the ends of `scale`."""
        video, (low, high), top = self.video, scale, floor + STRIP
        rules = [[(0, y), (video.n_frames, y)] for y in (floor, top)]
        rules += [[(start, floor), (start, floor - TICK)] for start in video.shots[:, 0]]
        self.shapes(rules, fill=False, edgecolor="0.7", lw=0.4)
        heights = floor + STRIP * (curve - low) / (high - low)
        self.figure.add_artist(Line2D(video.picks, heights, color=colour, lw=0.6, transform=self.transform))
        self.text(0, top + 0.035, name)
        for value, y in [(low, floor), (high, top - 0.06)]:
            self.text(-TICK / self.inches_per_frame, y, f"{value:.3g}", ha="right", size=6)


def draw_timeline(truth: GroundTruth, predictions: Mapping[str, Array], figure: Figure) -> None:
    """A strip for the annotators, and below it one for each prediction."""
    timeline, floor = Timeline(figure, truth.video), BOTTOM
    timeline.axis()
    for name, scores in reversed(list(predictions.items())):
        timeline.shade(floor, truth.kept_frames(scores))
        curve = truth.at_picks(scores).astype(float)
        timeline.strip(floor, name, curve, _scale(curve), "C0")
        floor += STRIP + GAP + LINE * (1 + name.count("\n"))
    if truth.scores is None:
        share = truth.summaries[:, truth.video.picks].mean(0)
        timeline.strip(floor, "Share of annotators who kept the frame", share, (0, 1), "black")
    else:
        timeline.strip(floor, "Annotators' mean score", truth.scores.mean(0), _scale(truth.scores), "black")
    figure.set_layout_engine(None)
    figure.set_figheight(floor + STRIP + LINE + TICK)


def _scale(values: Array) -> tuple[float, float]:
    """0 to 1 wherever the values fit, so that a flat curve looks flat."""
    low, high = float(values.min()), float(values.max())
    return (low, high) if 1 <= low < high else (min(low, 0), max(high, 1))
