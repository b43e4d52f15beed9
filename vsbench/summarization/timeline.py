"""Draws one video's scores against the annotators', with its shots and summaries."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator

from vsbench.api import Array
from vsbench.summarization.ground_truth import GroundTruth

LEFT, RIGHT, BOTTOM = 0.3, 0.05, 0.4
STRIP, LINE, GAP = 0.3, 0.115, 0.08
"""Margins, and the heights of a curve, a line of text and the space between strips, in inches."""
KEPT = "#f6d29b"


def draw_timeline(truth: GroundTruth, predictions: Mapping[str, Array], figure: Figure) -> None:
    """A strip for the annotators, and one for each prediction.

    All strips share one pair of axes, whose y is in inches. That draws several times faster than subplots.
    """
    video = truth.video
    if truth.scores is None:
        title, theirs, scale = "Share of annotators who kept it", truth.summaries[:, video.picks], (0.0, 1.0)
    else:
        title, theirs, scale = "Annotators' mean score", truth.scores, _scale(truth.scores)
    heights = [STRIP + GAP + LINE * (1 + name.count("\n")) for name in [title, *predictions]]
    width, height = figure.get_figwidth(), sum(heights) + BOTTOM
    figure.set_layout_engine(None)
    figure.set_figheight(height)
    axes = figure.add_axes((LEFT / width, BOTTOM / height, 1 - (LEFT + RIGHT) / width, 1 - BOTTOM / height))
    axes.set(xlim=(0, video.n_frames), ylim=(-sum(heights) - GAP / 2, 0), xlabel="frame")
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5], integer=True))
    axes.xaxis.set_label_coords(0.5, -0.16 / sum(heights))
    axes.yaxis.set_visible(False)
    axes.spines["left"].set_visible(False)
    figure.text(
        0.01, 0.02 / height, "Shaded: the summary. Ticks: where shots begin.", va="bottom", color="0.35"
    )

    floors = -np.cumsum(heights)
    axes.add_artist(_shot_marks(video.shots[:, 0], floors, video.n_frames))
    _strip(axes, floors[0], title, video.picks, theirs.mean(0), scale, "black")
    for floor, (name, scores) in zip(floors[1:], predictions.items(), strict=True):
        kept = scores if scores.dtype == bool else truth.summary(scores[None])[0].repeat(truth.means.lengths)
        spans = np.flatnonzero(np.diff(kept, prepend=False, append=False)).reshape(-1, 2)
        axes.broken_barh([(start, end - start) for start, end in spans], (floor, STRIP), color=KEPT, lw=0)
        curve = truth.at_picks(scores).astype(float)
        _strip(axes, floor, name, video.picks, curve, _scale(curve), "C0")


def _scale(values: Array) -> tuple[float, float]:
    """0 to 1 wherever the values fit, so that a flat curve looks flat."""
    low, high = float(values.min()), float(values.max())
    return (low, high) if 1 <= low < high else (min(low, 0), max(high, 1))


def _strip(
    axes: Axes, floor: float, name: str, frames: Array, curve: Array, scale: tuple[float, float], colour: str
) -> None:
    low, high = scale
    axes.plot(frames, floor + STRIP * (curve - low) / (high - low), "-", color=colour, linewidth=0.6)
    axes.text(0, floor + STRIP + 0.015, name, va="bottom")
    for value, y, side in [(low, floor, "baseline"), (high, floor + STRIP, "top")]:
        axes.text(-0.01, y, f"{value:.3g}", transform=axes.get_yaxis_transform(), ha="right", va=side, size=6)


def _shot_marks(starts: Array, floors: Array, frames: int) -> PathPatch:
    """Each strip's floor and ceiling, and a tick below the floor where each shot begins."""
    ends = [[(0, y), (frames, y)] for floor in floors for y in (floor, floor + STRIP)]
    ends += [[(start, floor), (start, floor - 0.03)] for floor in floors for start in starts]
    path = Path(np.reshape(ends, (-1, 2)), np.tile([Path.MOVETO, Path.LINETO], len(ends)))
    return PathPatch(path, fill=False, edgecolor="0.7", linewidth=0.4, zorder=1.5)
