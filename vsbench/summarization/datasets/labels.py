"""Reads the annotators' summaries and scores."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import h5py
import numpy as np

from vsbench.api import Array, Video
from vsbench.io.errors import UserError, user_errors
from vsbench.io.hdf5 import InvalidData, open_hdf5, read_numbers
from vsbench.summarization.datasets.features import VideoFile
from vsbench.summarization.datasets.identity import TOLERANCE, pad_or_cut
from vsbench.summarization.datasets.locate import ANNOTATION_FILES, annotation_file
from vsbench.summarization.datasets.tvsum_annotations import match_annotations, read_annotations


@dataclass
class Labels:
    summaries: dict[str, Array] = field(default_factory=dict)
    """(annotators, frames) booleans."""
    scores: dict[str, Array] = field(default_factory=dict)
    """(annotators, steps), at the picks."""
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_importance(source: VideoFile, keys: Iterable[str]) -> dict[str, Array]:
    """The (steps,) float32 `gtscore` of each of these videos."""
    found = {}
    with open_hdf5(source.path) as file:
        for key in keys:
            name, steps = source.index.groups[key], source.videos[key].steps
            with user_errors(f"A supervised method can't train on {name} of {source.path}", InvalidData):
                found[key] = read_numbers(file[name], "gtscore").astype(np.float32).ravel()
                if len(found[key]) != steps:
                    raise InvalidData(f"`gtscore` has {len(found[key])} values for {steps} steps")
    return found


def read_labels(
    source: VideoFile, ranks: bool = True, numbering: str | None = None, keys: Iterable[str] | None = None
) -> Labels:
    labels = Labels()
    with open_hdf5(source.path) as file:
        for key in source.index.groups if keys is None else keys:
            name = source.index.groups[key]
            group, video = file[name], source.videos.get(key)
            try:
                if "user_summary" in group:
                    chosen = _per_frame(group, "user_summary", video.n_frames if video else None)
                    if ((chosen != 0) & (chosen != 1)).any():
                        raise InvalidData("`user_summary` holds values other than 0 and 1")
                    labels.summaries[key] = pad_or_cut(chosen > 0, video.n_frames) if video else chosen > 0
                if video and ranks and "user_scores" in group:
                    labels.scores[key] = _at_picks(_per_frame(group, "user_scores", video.n_frames), video)
            except InvalidData as problem:
                labels.problems.append(f"{name}: {problem}")
    if ranks and not labels.scores and (beside := annotation_file(source.path)):
        _add_scores(labels, source, beside, numbering)
    if ranks and (unscored := [key for key in labels.summaries if key not in labels.scores]):
        labels.notes.append(
            f"tau and rho need each annotator's scores, which {unscored[0]} lacks. Put "
            f"{' or '.join(ANNOTATION_FILES[:2])} beside {source.path.name}, or add `user_scores` to it."
        )
    return labels


def _per_frame(group: h5py.Group, name: str, n_frames: int | None) -> Array:
    rows = np.atleast_2d(read_numbers(group, name))
    if rows.ndim != 2 or not rows.size:
        raise InvalidData(f"`{name}` has shape {rows.shape}, not (annotators, frames)")
    if n_frames is not None and abs(rows.shape[1] - n_frames) > TOLERANCE:
        raise InvalidData(f"`{name}` covers {rows.shape[1]} frames, and the video has {n_frames}")
    return rows


def _at_picks(rows: Array, video: Video) -> Array:
    return rows[:, np.minimum(video.picks, rows.shape[1] - 1)]


def _add_scores(labels: Labels, source: VideoFile, path: Path, numbering: str | None) -> None:
    try:
        annotated = read_annotations(path)
        with user_errors(path.name, UserError):
            keys, notes = match_annotations(annotated, source.index, numbering)
    except UserError as error:
        labels.problems.append(str(error).rstrip("."))
        return
    labels.notes += [f"{path.name}: {note}" for note in notes]
    for name, key in keys.items():
        if video := source.videos.get(key):
            labels.scores[key] = _at_picks(annotated[name], video)
