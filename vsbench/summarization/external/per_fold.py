"""Sorts the predictions in score files into the folds of a protocol."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vsbench.api.protocol import Protocol
from vsbench.api.video import Video
from vsbench.io.arrays import Array
from vsbench.io.errors import UserError, user_errors
from vsbench.summarization.external.checks import are_finished, by_video, checked_scores, fitted
from vsbench.summarization.external.score_files import FIELDS, read_predictions
from vsbench.summarization.inputs import folds_of, open_videos


def predictions_by_fold(paths: Sequence[Path], protocol: Protocol, data: Path) -> dict[int, list[Array]]:
    """Each fold's (epochs, steps or frames) array per test video. Finished summaries are booleans."""
    source = open_videos(data, protocol.dataset)
    index, tests = source.index, [fold.test for fold in folds_of(protocol, source)]
    stacks: dict[int, list[tuple[Video, Array]]] = {}
    owners: dict[int, Path] = {}
    for run in read_predictions(paths, protocol.dataset):
        epochs = {}
        for path, entries in run.epochs:
            with user_errors(path, UserError):
                epochs[path] = by_video(entries, index, protocol.numbering)
                if not epochs[path]:
                    raise UserError(
                        f"None of its keys ({', '.join([*entries][:3])}) names a video of {index.file}. "
                        f"Each video needs its scores under its name, or there as `{'`, `'.join(FIELDS)}`."
                    )
        for fold in _folds_of(run.path, set(epochs[path]), tests, owners):
            videos = {key: source.videos[key] for key in tests[fold]}
            stacks[fold] = [(video, stacked(epochs, key, video)) for key, video in videos.items()]
            owners[fold] = run.path

    finished = are_finished(pair for fold in stacks.values() for pair in fold)
    return {fold: [as_stored(*each, finished) for each in stacks[fold]] for fold in sorted(stacks)}


def _folds_of(
    path: Path, videos: set[str], tests: Sequence[Sequence[str]], taken: Mapping[int, Path]
) -> list[int]:
    """The folds that a file is for: the one whose test videos it holds, or all if it holds every video."""
    exact = [fold for fold, test in enumerate(tests) if videos == set(test)]
    folds = [fold for fold in exact if fold not in taken][:1] or exact or list(range(len(tests)))
    if not exact:
        everyone = {key for test in tests for key in test}
        nearest = min([*map(set, tests), everyone], key=lambda wanted: len(wanted ^ videos))
        if missing := sorted(nearest - videos):
            raise UserError(
                f"{path} has no scores for {', '.join(missing)}. Check the file, or pass --splits."
            )
        if not everyone <= videos:
            folds = [fold for fold, test in enumerate(tests) if set(test) == nearest]
    for fold in set(folds) & taken.keys():
        raise UserError(f"{taken[fold]} and {path} both hold fold {fold}'s videos. Give one for each fold.")
    return folds


def stacked(epochs: Mapping[Path, Mapping[str, Any]], key: str, video: Video) -> Array:
    """(epochs, steps or frames) one video's scores, from each epoch's file."""
    rows: list[Array] = []
    for path, scores in epochs.items():
        with user_errors(path, UserError):
            if key not in scores:
                raise UserError(f"There are no scores for {key}.")
            row = checked_scores(key, video, scores[key], flat=True)
            if np.abs(row).max() > np.finfo(np.float32).max or len(row) != len(rows[0] if rows else row):
                raise UserError(
                    f"The scores of {key} are too large for float32, or unlike the first epoch's."
                )
        rows.append(row.astype(np.float32))
    return np.stack(rows)


def as_stored(video: Video, scores: Array, finished: bool) -> Array:
    """What is stored: one value per step if the scores are constant within steps, and else one per frame."""
    stack = fitted(video, scores, finished)
    if not finished and stack.shape[1] != video.steps:
        held = np.maximum(video.picks.searchsorted(np.arange(video.n_frames), "right") - 1, 0)
        if np.array_equal(stack[:, video.picks[held]], stack):
            return stack[:, video.picks]
    return stack
