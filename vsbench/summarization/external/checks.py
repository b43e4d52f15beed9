"""Checks predictions that come from outside the harness, and tells finished summaries from scores."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from vsbench.api.task import Task
from vsbench.api.video import Video
from vsbench.io.arrays import Array
from vsbench.io.errors import UserError, user_errors
from vsbench.summarization.datasets.identity import TOLERANCE, Evidence, VideoIndex, pad_or_cut
from vsbench.summarization.datasets.origins import DATASETS, Origin
from vsbench.summarization.external.score_files import RawScores
from vsbench.summarization.video_task import VideoTask


def by_video(entries: Mapping[str, RawScores], index: VideoIndex, numbering: str | None) -> dict[str, Any]:
    """The scores under the dataset's own keys. Entries for other videos are left out."""
    origins = {alias: Origin.of(alias) for alias in entries}
    if entries and all(map(index.excludes, origins.values())):
        title = DATASETS[next(iter(origins.values())).dataset]
        raise UserError(f"These scores are for {title}, and {index.file} doesn't hold that dataset.")
    if any(origin.file == index.file for origin in origins.values()):
        entries = {alias: each for alias, each in entries.items() if origins[alias].file in ("", index.file)}
    lengths = {alias: _length(entry.scores) for alias, entry in entries.items()}
    aliases = {alias: Evidence(entries[alias].names, length, length) for alias, length in lengths.items()}
    keys = index.resolve(aliases, numbering)
    index.check_distinct(keys)
    return {key: entries[alias].scores for alias, key in keys.items()}


def _length(scores: Any) -> int | None:
    """The size of the last axis that is longer than 1, or None if the scores are not an array."""
    try:
        return next((size for size in reversed(np.shape(scores)) if size > 1), 1)
    except ValueError:
        return None


def checked_scores(name: str, video: Video, scores: Any, flat: bool = False) -> Array:
    """The scores as float64. Their last axis must have one value for each step or for each frame.

    With `flat`, that must be the only axis, apart from axes of length 1.
    """
    faults = (ValueError, TypeError, RuntimeError, OverflowError)
    with user_errors(f"The scores of {name} are not an array of numbers", *faults):
        array = np.atleast_1d(np.asarray(scores, np.float64))
    if flat:
        array = np.atleast_1d(array.squeeze())
    fits = array.shape[-1] == video.steps or abs(array.shape[-1] - video.n_frames) <= TOLERANCE
    if array.ndim > (1 if flat else 2) or not array.size or not fits:
        raise UserError(
            f"The scores of {name} have shape {array.shape}. "
            f"It has {video.steps} steps and {video.n_frames} frames: give one score for each of either."
        )
    if not np.isfinite(array).all():
        raise UserError(f"The scores of {name} hold NaN or infinity.")
    return array


def accepted(task: Task, videos: Mapping[str, Video], scores: Mapping[str, Any]) -> dict[str, Array]:
    """For a task that makes no summaries: each video's scores, as the task takes them."""
    assert isinstance(task, VideoTask)
    found = {}
    for key, each in scores.items():
        with user_errors(f"The scores of {key} don't fit", ValueError, TypeError):
            found[key] = task.accept_outside(videos[key], each)
    return found


def are_finished(predictions: Iterable[tuple[Video, Array]]) -> bool:
    """Whether these are finished summaries, with a 0 or 1 for each frame. A 0 or 1 per step is a score."""
    return all(
        each.shape[-1] != video.steps and ((each == 0) | (each == 1)).all() for video, each in predictions
    )


def fitted(video: Video, scores: Array, finished: bool) -> Array:
    """Pad or cut to the video's length. A finished summary becomes booleans, which is how the judge tells."""
    if scores.shape[-1] == video.steps:
        return scores
    return pad_or_cut(scores > 0 if finished else scores, video.n_frames)
