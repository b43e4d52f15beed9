"""Chooses the parts of a clip that its summary keeps."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from vsbench.api import Array, Video
from vsbench.media.decode import Clip
from vsbench.summarization.metrics.knapsack import ShotMeans, knapsack

_MOST_CAPACITY = 20_000


@dataclass(frozen=True)
class Summary:
    clip: Clip
    video: Video
    scores: Array
    shot_scores: Array
    chosen: Array
    """(shots,) booleans."""
    parts: Array
    """(parts, 2) the first and last frame of each stretch that is kept."""
    spans: list[tuple[float, float]]
    """The same, in seconds."""
    trimmed: bool

    def record(self) -> dict[str, Any]:
        times = self.clip.times.round(6)
        shots = zip(self.video.shots.tolist(), self.shot_scores.tolist(), self.chosen.tolist(), strict=True)
        return {
            "video": self.clip.path.name,
            "duration": self.clip.duration,
            "n_frames": self.clip.n_frames,
            "trimmed": self.trimmed,
            "summary": [{"start": round(start, 6), "end": round(end, 6)} for start, end in self.spans],
            "shots": [
                {
                    "start": times[a],
                    "end": times[b + 1],
                    "first_frame": a,
                    "last_frame": b,
                    "score": score,
                    "chosen": chosen,
                }
                for (a, b), score, chosen in shots
            ],
            "steps": {"times": times[self.video.picks].tolist(), "scores": self.scores.tolist()},
        }


def choose(clip: Clip, video: Video, scores: Array, budget: float) -> Summary:
    """Pick shots by the evaluator's knapsack, weighing each by its duration. If none fits, trim the best."""
    values = ShotMeans(video.picks, video.shots)(scores[None])
    room = budget * clip.duration
    # At a constant frame rate the unit is one frame, as in the evaluator. Long clips get a coarser one.
    unit = max(clip.duration / clip.n_frames, room / _MOST_CAPACITY)
    seconds = clip.times[video.shots[:, 1] + 1] - clip.times[video.shots[:, 0]]
    weights = np.maximum(np.ceil(seconds / unit - 1e-6), 1).astype(int)
    capacity = int(room / unit + 1e-6) if budget < 1 else int(weights.sum())
    chosen = knapsack(values, weights, capacity)[0]
    edges = np.diff(chosen, prepend=False, append=False).nonzero()[0]  # neighbouring shots make one part
    parts = np.column_stack([video.shots[edges[::2], 0], video.shots[edges[1::2] - 1, 1]])
    trimmed = not chosen.any()
    if trimmed:
        chosen[values.argmax()] = True
        parts = _best_stretch(clip, video, scores, video.shots[values.argmax()], room)
    spans = [(float(clip.times[a]), float(min(clip.times[b + 1], clip.times[a] + room))) for a, b in parts]
    return Summary(clip, video, scores, values[0], chosen, parts, spans, trimmed)


def _best_stretch(clip: Clip, video: Video, scores: Array, shot: Array, room: float) -> Array:
    """(1, 2) the frames of the shot, `room` seconds long, that have the highest mean score."""
    frames = np.arange(shot[0], shot[1] + 1)
    sums = np.append(0, np.cumsum(scores[video.picks.searchsorted(frames, "right") - 1], dtype=np.float64))
    ends = np.maximum(clip.times.searchsorted(clip.times[frames] + room + 1e-6) - 1, frames + 1)
    inside = ends <= max(shot[1] + 1, ends[0])
    firsts, ends = frames[inside], np.minimum(ends[inside], shot[1] + 1)
    best = np.argmax((sums[ends - shot[0]] - sums[firsts - shot[0]]) / (ends - firsts))
    return np.array([[firsts[best], ends[best] - 1]])
