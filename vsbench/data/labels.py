"""Reads the annotators' summaries and scores."""

from dataclasses import dataclass, field
from pathlib import Path

import h5py
import numpy as np

from vsbench.api import Array
from vsbench.data.annotations import annotated_scores
from vsbench.data.hdf5 import Unfit, numbers, open_hdf5
from vsbench.data.locate import ANNOTATION_FILES, annotation_file
from vsbench.data.videos import VideoFile
from vsbench.errors import UserError

SLACK = 2
"""Frames by which labels in the dataset's own file may be longer or shorter than their video."""


@dataclass
class Labels:
    summaries: dict[str, Array] = field(default_factory=dict)
    """(annotators, frames) booleans."""
    scores: dict[str, Array] = field(default_factory=dict)
    """(annotators, steps), at the picks."""
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_labels(source: VideoFile, ranks: bool = True) -> Labels:
    labels = Labels()
    with open_hdf5(source.path) as file:
        for key, name in source.groups.items():
            group, video = file[name], source.videos.get(key)
            try:
                if "user_summary" in group:
                    marks = _per_frame(group, "user_summary", video.n_frames if video else None)
                    if ((marks != 0) & (marks != 1)).any():
                        raise Unfit("`user_summary` holds values other than 0 and 1")
                    labels.summaries[key] = marks > 0
                if video and ranks and "user_scores" in group:
                    labels.scores[key] = _per_frame(group, "user_scores", video.n_frames)[:, video.picks]
            except Unfit as problem:
                labels.problems.append(f"{name}: {problem}")
    if ranks and not labels.scores and (beside := annotation_file(source.path)):
        _add_scores(labels, source, beside)
    if ranks and (unscored := [key for key in labels.summaries if key not in labels.scores]):
        labels.notes.append(
            f"tau and rho need each annotator's scores, which {unscored[0]} lacks. Put "
            f"{' or '.join(ANNOTATION_FILES)} beside {source.path.name}, or add `user_scores` to it."
        )
    return labels


def _per_frame(group: h5py.Group, name: str, n_frames: int | None) -> Array:
    rows = np.atleast_2d(numbers(group, name))
    if rows.ndim != 2 or not rows.size:
        raise Unfit(f"`{name}` has shape {rows.shape}, not (annotators, frames)")
    if n_frames is None:
        return rows
    if abs(rows.shape[1] - n_frames) > SLACK:
        raise Unfit(f"`{name}` covers {rows.shape[1]} frames, and the video has {n_frames}")
    padding = ((0, 0), (0, max(0, n_frames - rows.shape[1])))
    return (np.pad(rows, padding) if name == "user_summary" else np.pad(rows, padding, "edge"))[:, :n_frames]


def _add_scores(labels: Labels, source: VideoFile, path: Path) -> None:
    """The Nth video of the annotations is the Nth of the dataset, and their frame counts must agree."""
    try:
        annotated = annotated_scores(path)
    except UserError as error:
        labels.problems.append(str(error).rstrip("."))
        return
    if len(annotated) != len(source.groups):
        message = f"{path.name} annotates {len(annotated)} videos, and this file holds {len(source.groups)}"
        if {rows.shape[1] for rows in annotated} & {video.n_frames for video in source.videos.values()}:
            labels.problems.append(message)
        else:
            labels.notes.append(f"{message}, so it was not used.")
        return
    for key, rows in zip(source.groups, annotated, strict=True):
        if not (video := source.videos.get(key)):
            continue
        if rows.shape[1] == video.n_frames:
            labels.scores[key] = rows[:, video.picks]
        else:
            labels.problems.append(
                f"{key}: {path.name} annotates {rows.shape[1]} frames, and the video has {video.n_frames}"
            )
