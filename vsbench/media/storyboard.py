"""Draws a summary: a picture from each shot that is kept, above the score curve."""

import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from vsbench.media.highlights import Summary

MOST_PICTURES = 24
ACROSS = 6


def _clock(seconds: float) -> str:
    return f"{int(seconds // 60)}:{seconds % 60:04.1f}"


def storyboard(summary: Summary, path: Path) -> None:
    clip, video = summary.clip, summary.video
    shown = np.sort(np.argsort(-summary.shot_scores[summary.chosen], kind="stable")[:MOST_PICTURES])
    spans = np.array(summary.spans if summary.trimmed else clip.times[video.shots[summary.chosen] + [0, 1]])
    stills = clip.stills(spans[shown].mean(1))
    across = min(len(stills), ACROSS)
    down = math.ceil(len(stills) / across)
    height = down * (0.35 + min(3, 12 / across * stills[0].height / stills[0].width))

    figure = Figure((12, height + 2.6), layout="constrained")
    top, bottom = figure.subfigures(2, height_ratios=[height, 2.6], squeeze=False)[:, 0]
    for index, (still, (start, end)) in enumerate(zip(stills, spans[shown], strict=True), 1):
        axes = top.add_subplot(down, across, index)
        axes.imshow(still.reduce(max(1, still.width // 640)))
        axes.set_title(f"{_clock(start)} to {_clock(end)}", fontsize=10)
        axes.axis("off")
    axes = bottom.add_subplot(xlim=(0, clip.duration), xlabel="seconds", ylabel="score")
    full_height = axes.get_xaxis_transform()
    kept = [(start, end - start) for start, end in spans]
    axes.broken_barh(kept, (0, 1), color="#9bd8ae", transform=full_height)
    axes.vlines(clip.times[video.shots[1:, 0]], 0, 1, "0.75", linewidth=0.6, transform=full_height)
    edges = np.append(clip.times[video.picks], clip.duration)
    axes.stairs(summary.scores, edges, baseline=None, color="#1f5fa8")
    some = f"; the {len(shown)} best of {len(spans)} shots are pictured" if len(shown) < len(spans) else ""
    axes.set_title(f"Green is kept, and grey lines are cuts{some}", fontsize=10, loc="left")
    figure.savefig(path, format="png", dpi=110)
