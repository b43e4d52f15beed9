"""Reads the annotators' summaries and scores."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from vsbench.api.reader import Fields
from vsbench.api.video import Video
from vsbench.io.arrays import Array
from vsbench.io.errors import UserError, user_errors
from vsbench.io.hdf5 import InvalidData, read_integers, read_numbers
from vsbench.summarization.datasets.catalog import CATALOG
from vsbench.summarization.datasets.features import VideoFile
from vsbench.summarization.datasets.fields import texts_of
from vsbench.summarization.datasets.identity import TOLERANCE, pad_or_cut
from vsbench.summarization.datasets.locate import ANNOTATION_FILES, annotation_file
from vsbench.summarization.datasets.readers import open_groups
from vsbench.summarization.datasets.tvsum_annotations import match_annotations, read_annotations


@dataclass(frozen=True)
class Labels:
    """One video's."""

    summaries: Array
    """(annotators, frames) booleans."""
    scores: Array | None = None
    """(annotators, steps), at the picks."""
    gtscore: Array | None = None
    """(steps,) the importance of each step."""
    shot_weights: Array | None = None
    """(shots,) what each shot costs in the knapsack, where that is not its length."""
    category: str = ""
    shot_spans: Array | None = None
    """(shots, 2) Mr.HiSum's own `change_points`, which ask for its evaluator's rule."""

    def weights(self, video: Video) -> Array:
        if self.shot_spans is not None:
            return np.asarray(self.shot_spans[:, 1] - self.shot_spans[:, 0])
        return video.shot_lengths if self.shot_weights is None else self.shot_weights


@dataclass
class LabelReader:
    """Reads one dataset's labels, and collects what is wrong with them."""

    source: VideoFile
    ranks: bool = True
    numbering: str | None = None
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def read(self, keys: Iterable[str]) -> Iterator[tuple[str, Labels]]:
        """The labels of those of these videos that have sound summaries."""
        unscored = ""
        with open_groups(self.source.path) as groups:
            for key in keys:
                name = self.source.index.groups[key]
                try:
                    if "user_summary" in (group := groups[name]):
                        labels = self._labels(key, group)
                        unscored = unscored or key * (labels.scores is None)
                        yield key, labels
                except InvalidData as problem:
                    self.problems.append(f"{name}: {problem}")
        if self.ranks and unscored:
            name, files = self.source.path.name, " or ".join(ANNOTATION_FILES[:2])
            remedy = f"Add `user_scores` to {name}, as (annotators, frames)."
            if self.source.index.dataset == "tvsum":
                remedy = f"Put {files} beside {name}, or add `user_scores` to it."
            self.notes.append(f"tau and rho need each annotator's scores, which {unscored} lacks. {remedy}")

    def read_again(self, key: str) -> Labels:
        source = self.source
        return self._labels(key, source.version.group(source.index.groups[key]))

    def _labels(self, key: str, group: Fields) -> Labels:
        video, index = self.source.videos.get(key), self.source.index
        chosen = _per_frame(group, "user_summary", video.n_frames if video else None)
        if ((chosen != 0) & (chosen != 1)).any():
            raise InvalidData("`user_summary` holds values other than 0 and 1")
        if not video:
            return Labels(chosen > 0)
        scores = gtscore = weights = None
        if self.ranks:
            own = "user_scores" in group
            rows = _per_frame(group, "user_scores", video.n_frames) if own else self._beside.get(key)
            scores = None if rows is None else rows[:, np.minimum(video.picks, rows.shape[1] - 1)]
        with suppress(InvalidData):  # F doesn't need it
            gtscore = _gtscore(group, video)
        if "shot_weights" in group:
            weights = read_integers(group, "shot_weights").ravel()
            if len(weights) != len(video.shots) or weights.min() < 0:
                raise InvalidData("`shot_weights` needs a number of 0 or more for each shot")
        standard = CATALOG[index.dataset].category(index.standard[key]) if index.standard else ""
        category = next(iter(texts_of(group, group, ["category"])), standard)
        spans = read_integers(group, "shot_spans") if "shot_spans" in group else None
        return Labels(pad_or_cut(chosen > 0, video.n_frames), scores, gtscore, weights, category, spans)

    @cached_property
    def _beside(self) -> dict[str, Array]:
        """(annotators, frames) scores by key, from an annotation file beside the dataset."""
        if not (path := annotation_file(self.source.path)):
            return {}
        try:
            annotated = read_annotations(path)
            with user_errors(path.name, UserError):
                keys, notes = match_annotations(annotated, self.source.index, self.numbering)
        except UserError as error:
            self.problems.append(str(error).rstrip("."))
            return {}
        self.notes += [f"{path.name}: {note}" for note in notes]
        return {key: annotated[name] for name, key in keys.items()}


def read_gtscores(source: VideoFile, keys: Iterable[str]) -> Iterator[Array]:
    """(steps,) float32 for each of these videos."""
    with open_groups(source.path) as groups:
        for key in keys:
            name = source.index.groups[key]
            with user_errors(f"A supervised method can't train on {name} of {source.path}", InvalidData):
                yield _gtscore(groups[name], source.videos[key]).astype(np.float32)


def _gtscore(group: Fields, video: Video) -> Array:
    values = read_numbers(group, "gtscore").ravel()
    if len(values) != video.steps:
        raise InvalidData(f"`gtscore` has {len(values)} values for {video.steps} steps")
    return values


def _per_frame(group: Fields, name: str, n_frames: int | None) -> Array:
    rows = np.atleast_2d(read_numbers(group, name))
    if rows.ndim != 2 or not rows.size:
        raise InvalidData(f"`{name}` has shape {rows.shape}, not (annotators, frames)")
    if n_frames is not None and abs(rows.shape[1] - n_frames) > TOLERANCE:
        raise InvalidData(f"`{name}` covers {rows.shape[1]} frames, and the video has {n_frames}")
    return rows
