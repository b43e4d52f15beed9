"""Draws one video's scores against the annotators', with its shots and summaries."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from vsbench.api import Array
from vsbench.summarization.ground_truth import GroundTruth


def draw_timeline(truth: GroundTruth, predictions: Mapping[str, Array], figure: Figure) -> None:
    """One strip for each row, all on one pair of axes, with each curve scaled to its own range."""
    video = truth.video
    theirs = truth.summaries[:, video.picks] if truth.scores is None else truth.scores
    strips = {"annotators' mean": theirs.mean(0), **predictions}
    figure.set_size_inches(10, 0.5 + 0.55 * len(strips))
    axes = figure.add_axes((0.2, 0.45 / figure.get_figheight(), 0.79, 1 - 0.5 / figure.get_figheight()))
    spans = np.column_stack([video.shots[:, 0], truth.means.lengths])
    axes.broken_barh(spans[1::2].tolist(), (1 - len(strips), len(strips)), color="0.94", linewidth=0)
    for row, scores in enumerate(strips.values()):
        if scores.dtype == bool:
            edges = np.flatnonzero(np.diff(scores, prepend=False, append=False))
            kept = np.column_stack([edges[::2], edges[1::2] - edges[::2]])
        else:
            kept = spans[truth.summary(scores[None])[0]]
        axes.broken_barh(kept.tolist(), (-row, 0.88), color="#9bd8ae", linewidth=0)
        curve = truth.at_picks(scores).astype(float)
        height = (curve - curve.min()) / np.ptp(curve) if np.ptp(curve) else np.full(len(curve), 0.5)
        axes.plot(video.picks, 0.88 * height - row, color="#1f5fa8" if row else "0.2", linewidth=0.8)
    axes.set_yticks(0.44 - np.arange(len(strips)), strips, fontsize=8, parse_math=False)
    axes.set(xlim=(0, video.n_frames), ylim=(1 - len(strips), 1))
    axes.set_xlabel("frame (stripes are shots, and green is the summary)", fontsize=8)
    axes.tick_params(labelsize=8)
