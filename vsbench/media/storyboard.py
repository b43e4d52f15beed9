"""Draws a summary: a picture from each shot that it keeps, with its time, above the score curve."""

import math
from itertools import pairwise
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MultipleLocator

from vsbench.api.context import Progress
from vsbench.media.highlights import Summary

_DPI = 110
_SLIVER = 0.25
"""Seconds. Less of a shot than this gets no picture of its own."""
# In pixels.
_WIDTH, _TALLEST, _MARGIN, _CAPTION, _CURVE = 1320, 330, 5, 26, 280


def clock(seconds: float, decimals: int = 1) -> str:
    """As 1:05.0, or 1:01:05.0 from an hour on."""
    minutes, rest = divmod(round(seconds, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    start = f"{hours}:{minutes:02}" if hours else f"{minutes}"
    return f"{start}:{rest:0{2 + bool(decimals) + decimals}.{decimals}f}"


def _by_shot(summary: Summary) -> list[tuple[float, float]]:
    """The pieces, divided where a shot starts."""
    starts, found = summary.clip.times[summary.video.shots[:, 0]], list[tuple[float, float]]()
    for start, end in summary.spans:
        found += pairwise(
            [start, *starts[(starts > start + _SLIVER) & (starts < end - _SLIVER)].tolist(), end]
        )
    return found


def storyboard(summary: Summary, path: Path, progress: Progress) -> None:
    clip, spans = summary.clip, _by_shot(summary)
    count = len(spans)
    across = min(count, 4 if count <= 12 else 6 if count <= 36 else 8)
    column = _WIDTH // across
    scale = min((column - 2 * _MARGIN) / clip.size[0], _TALLEST / clip.size[1])
    width, height = (max(1, int(side * scale)) for side in clip.size)
    row = height + _CAPTION
    tall = math.ceil(count / across) * row + _CURVE

    figure = Figure((_WIDTH / _DPI, tall / _DPI), _DPI)
    pictures = clip.pictures(clip.frame_at(np.mean(spans, 1)), (width, height))
    for index, (picture, (start, end)) in enumerate(zip(pictures, spans, strict=True)):
        middle, bottom = (index % across + 0.5) * column, tall - (index // across + 1) * row
        figure.figimage(picture, int(middle - width / 2), bottom)
        caption, place = f"{clock(start)} to {clock(end)}", (middle / _WIDTH, (bottom + height + 5) / tall)
        figure.text(*place, caption, ha="center", fontsize=10 if across < 8 else 8)
        progress("storyboard", index + 1, count, {})

    box = (0.06, 50 / tall, 0.92, (_CURVE - 90) / tall)
    axes = figure.add_axes(box, xlim=(0, clip.duration), xlabel="time", ylabel="score")
    axes.xaxis.set_major_locator(_round_times(clip.duration))
    axes.xaxis.set_major_formatter(lambda seconds, _: clock(seconds, int(clip.duration < 10)))
    full_height = axes.get_xaxis_transform()
    kept = [(start, end - start) for start, end in summary.spans]
    axes.broken_barh(kept, (0, 1), color="#9bd8ae", transform=full_height)
    shots = clip.times[summary.video.shots[1:, 0]]
    axes.vlines(shots, 0, 1 if len(shots) < 100 else 0.04, "0.75", linewidth=0.6, transform=full_height)
    edges = np.append(clip.times[summary.video.picks], clip.duration)
    axes.stairs(summary.scores, edges, baseline=None, color="#1f5fa8")
    axes.set_title("Green is kept, and grey lines divide the shots", fontsize=10, loc="left")
    figure.savefig(path, format="png", dpi=_DPI)


def _round_times(duration: float) -> MultipleLocator:
    steps = (0.1, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800)
    return MultipleLocator(next((step for step in steps if duration / step <= 12), 3600))
