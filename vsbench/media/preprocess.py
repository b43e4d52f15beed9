"""From a clip to the Video that a method receives."""

import math
from collections.abc import Callable

from vsbench.api.video import Video
from vsbench.io.arrays import Array
from vsbench.io.errors import UserError
from vsbench.media import DEFAULT_BUDGET
from vsbench.media.decode import Clip
from vsbench.summarization.datasets.fields import MAX_STEPS
from vsbench.summarization.shots import find_shots, shots_from_cuts

SECONDS_PER_SHOT = 5
"""The standard files' rate: one shot for every 150 frames, at about 30 a second."""
SHOTS_PER_SUMMARY = 2


def shot_count(rule: str, budget: float = DEFAULT_BUDGET) -> Callable[[float], int | None]:
    """Turn --shots into a function from duration to shot count. A count of None lets the penalty choose."""
    if rule in ("auto", "rate"):
        # A short clip gets more shots than the benchmarks' rate, so that a few fit, but none under a second.
        wanted = math.ceil(SHOTS_PER_SUMMARY / budget - 1e-9) * (rule == "auto")
        return lambda duration: max(math.ceil(duration / SECONDS_PER_SHOT - 1e-6), min(wanted, int(duration)))
    if rule == "penalty":
        return lambda duration: None
    if rule.isdecimal() and int(rule):
        return lambda duration: int(rule)
    raise UserError(f"--shots takes auto, rate, penalty or a number from 1 up, not '{rule}'.")


def checked_picks(clip: Clip) -> Array:
    if len(picks := clip.picks()) > MAX_STEPS:
        raise UserError(
            f"{clip.path} would have {len(picks):,} steps, past the limit of {MAX_STEPS:,}. Cut it up."
        )
    return picks


def video_of(clip: Clip, picks: Array, features: Array, count: int | None) -> Video:
    cuts = picks[find_shots(features, count)[1:]]
    return Video(features, picks, clip.n_frames, shots_from_cuts(cuts, clip.n_frames))
