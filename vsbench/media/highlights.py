"""Chooses the parts of a clip that its summary keeps."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from vsbench.api.video import Video
from vsbench.io.arrays import Array
from vsbench.media.blanks import runs, unwatchable
from vsbench.media.cuts import hard_cuts
from vsbench.media.decode import ROUNDING, Clip
from vsbench.media.scan import Scan
from vsbench.media.watchable import watchable_spans
from vsbench.summarization.metrics.knapsack import ShotMeans, knapsack

_MOST_CAPACITY = 20_000
Spans = list[tuple[float, float]]


@dataclass(frozen=True)
class Summary:
    clip: Clip
    video: Video
    scores: Array
    selection: str
    spans: Spans
    """The start and end of each piece that is kept, in seconds."""
    sentences: Sequence[tuple[float, float, str]] = ()
    """The start, end and text of all that is said, if the video was listened to."""

    def kept_sentences(self) -> list[tuple[float, float, str]]:
        """Those that the summary holds, in whole or in part, with their times in the summary."""
        found, elapsed = [], 0.0
        for first, last in self.spans:
            inside = ((max(a, first), min(b, last), text) for a, b, text in self.sentences)
            found += [(a - first + elapsed, b - first + elapsed, text) for a, b, text in inside if a < b]
            elapsed += last - first
        return found

    @cached_property
    def parts(self) -> Array:
        """(pieces, 2) the first and last frame of each."""
        inside = np.array(self.spans) + np.array([ROUNDING, -ROUNDING])
        return np.maximum.accumulate(self.clip.frame_at(inside), 1)

    def record(self) -> dict[str, Any]:
        times, shots = self.clip.times.round(6), self.video.shots
        kept = np.zeros(self.clip.n_frames, int)
        for first, last in self.parts:
            kept[first : last + 1] = 1
        shares = np.add.reduceat(kept, shots[:, 0]) / self.video.shot_lengths
        means = ShotMeans(self.video.picks, shots)(self.scores[None])[0]
        return {
            "video": self.clip.path.name,
            "duration": self.clip.duration,
            "n_frames": self.clip.n_frames,
            "selection": self.selection,
            "trimmed": bool((shares % 1).any()),
            "summary": [
                {"start": round(start, 6), "end": round(end, 6), "first_frame": a, "last_frame": b}
                for (start, end), (a, b) in zip(self.spans, self.parts.tolist(), strict=True)
            ],
            "shots": [
                {
                    "start": times[a],
                    "end": times[b + 1],
                    "first_frame": a,
                    "last_frame": b,
                    "score": score,
                    "chosen": share > 0,
                }
                for (a, b), score, share in zip(shots.tolist(), means.tolist(), shares.tolist(), strict=True)
            ],
            "sentences": [
                {
                    "start": round(start, 3),
                    "end": round(end, 3),
                    "text": text,
                    "chosen": any(start < last and first < end for first, last in self.spans),
                }
                for start, end, text in self.sentences
            ],
            "steps": {"times": times[self.video.picks].tolist(), "scores": self.scores.tolist()},
        }


def knapsack_spans(times: Array, video: Video, scores: Array, budget: float) -> Spans:
    """Pick shots by the evaluator's knapsack, weighing each by its duration. If none fits, trim the best."""
    values = ShotMeans(video.picks, video.shots)(scores[None])
    room = budget * times[-1]
    # At a constant frame rate the unit is one frame, as in the evaluator. Long clips get a coarser one.
    unit = max(times[-1] / video.n_frames, room / _MOST_CAPACITY)
    seconds = times[video.shots[:, 1] + 1] - times[video.shots[:, 0]]
    weights = np.maximum(np.ceil(seconds / unit - 1e-6), 1).astype(int)
    capacity = int(room / unit + 1e-6) if budget < 1 else int(weights.sum())
    chosen = runs(knapsack(values, weights, capacity)[0])  # neighbouring shots make one piece
    parts = np.column_stack([video.shots[chosen[:, 0], 0], video.shots[chosen[:, 1] - 1, 1]])
    if not len(parts):
        parts = _best_stretch(times, video, scores, video.shots[values.argmax()], room)
    return [(float(times[a]), float(min(times[b + 1], times[a] + room))) for a, b in parts]


def _best_stretch(times: Array, video: Video, scores: Array, shot: Array, room: float) -> Array:
    """(1, 2) the frames of the shot, `room` seconds long, that have the highest mean score."""
    frames = np.arange(shot[0], shot[1] + 1)
    sums = np.append(0, np.cumsum(scores[video.picks.searchsorted(frames, "right") - 1], dtype=np.float64))
    ends = np.maximum(times.searchsorted(times[frames] + room + 1e-6) - 1, frames + 1)
    inside = ends <= max(shot[1] + 1, ends[0])
    firsts, ends = frames[inside], np.minimum(ends[inside], shot[1] + 1)
    best = np.argmax((sums[ends - shot[0]] - sums[firsts - shot[0]]) / (ends - firsts))
    return np.array([[firsts[best], ends[best] - 1]])


def _watchable(scan: Scan, changes: Array, video: Video, scores: Array, budget: float) -> Spans:
    cuts = hard_cuts(scan, changes)
    blank, colours = unwatchable(scan, cuts), scan.colours(video.picks)
    return watchable_spans(scan.clip.times, video, scores, budget, cuts, blank, colours)


def _benchmark(scan: Scan, changes: Array, video: Video, scores: Array, budget: float) -> Spans:
    return knapsack_spans(scan.clip.times, video, scores, budget)


SELECTIONS = {"watchable": _watchable, "benchmark": _benchmark}
