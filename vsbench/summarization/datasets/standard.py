"""Tells whether a video has its standard shots and labels, from short hashes of them."""

import numpy as np

from vsbench.api.video import Video
from vsbench.io.files import digest
from vsbench.signals import mean_ranks
from vsbench.summarization.datasets.catalog import StandardVideo
from vsbench.summarization.datasets.fields import USUAL_STRIDE
from vsbench.summarization.datasets.identity import TOLERANCE
from vsbench.summarization.datasets.labels import Labels

PARTS = ("shots", "annotators' summaries", "annotators' scores")


def hashes_of(video: Video, labels: Labels, frames: int) -> list[str]:
    """One for each of PARTS, or "" for scores that are absent or sampled at other frames.

    The annotators' order, their scores' scale and the last few of the standard `frames` play no part.
    """
    end = frames - TOLERANCE
    summaries = [np.flatnonzero(np.diff(row[:end], prepend=False)).tolist() for row in labels.summaries]
    found = [video.shots[:, 0].tolist(), sorted(summaries), None]
    picks = np.arange(0, end, USUAL_STRIDE)
    if labels.scores is not None and np.array_equal(video.picks[: len(picks)], picks):
        found[2] = sorted(mean_ranks(row[: len(picks)]).tolist() for row in labels.scores)
    return [digest(each)[:6] if each else "" for each in found]


def changed_parts(standard: StandardVideo, video: Video, labels: Labels) -> set[str]:
    pairs = zip(PARTS, hashes_of(video, labels, standard.frames), standard.hashes, strict=False)
    changed = {part for part, ours, theirs in pairs if ours not in ("", theirs)}
    return changed if labels.shot_weights is None else {*changed, PARTS[0]}
