"""Stores other people's predictions as jobs, so that they are scored as any method's are."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vsbench.api import Array, Video
from vsbench.data.predictions import FIELDS, read_predictions
from vsbench.errors import UserError, blame
from vsbench.files import digest
from vsbench.jobs.plan import Manifest, Planner
from vsbench.jobs.store import Job, Request, Result, Store
from vsbench.registry import registry
from vsbench.sources import Source
from vsbench.summaries.inputs import open_videos
from vsbench.summaries.scores import are_finished, by_video, checked_scores, fitted

_AS_SUMMARIES = "Read as finished summaries, with a 0 or 1 for each frame: they are scored as they are."
_AS_SCORES = "Read as scores, not as finished summaries: the knapsack picks each summary's shots."


def import_predictions(paths: Sequence[Path], name: str, source: Source, store: Store) -> Request:
    if source.protocol.task != "summary":
        raise UserError(
            f"score reads summarizers' scores, and {source.protocol.name} is for {source.protocol.task}."
        )
    if not name.strip() or name == "human" or name in registry().entries["method"]:
        raise UserError(
            f"The name '{name}' is empty or belongs to an installed method. Choose another --name."
        )
    dataset = source.task.load(source.protocol, source.path)
    source.task.judge(source.protocol, source.path)
    manifest = Manifest.of(dataset, source.protocol)
    index = open_videos(source.path, source.protocol.dataset).index

    stacks: dict[int, list[tuple[Video, Array]]] = {}
    owners: dict[int, Path] = {}
    for run in read_predictions(paths, source.protocol.dataset):
        epochs = {}
        for path, entries in run.epochs:
            with blame(path, UserError):
                epochs[path] = by_video(entries, index, source.protocol.numbering)
                if not epochs[path]:
                    raise UserError(
                        f"None of its keys ({', '.join([*entries][:3])}) names a video of {index.file}. "
                        f"Each video needs its scores under its name, or there as `{'`, `'.join(FIELDS)}`."
                    )
        for fold in _folds_of(run.path, set(epochs[path]), manifest.tests, owners):
            videos = {key: dataset.items[key] for key in manifest.tests[fold]}
            stacks[fold] = [(video, _stack(epochs, key, video)) for key, video in videos.items()]
            owners[fold] = run.path

    finished = are_finished(pair for fold in stacks.values() for pair in fold)
    print(_AS_SUMMARIES if finished else _AS_SCORES, file=sys.stderr)
    results = {
        fold: Result([_stored(*pair, finished) for pair in pairs], [{} for _ in pairs[0][1]])
        for fold, pairs in stacks.items()
    }
    jobs = [Job(id=digest(results[fold].predictions), fold=fold, seed=0) for fold in sorted(results)]
    for job in jobs:
        store.write(job, results[job.fold])
    planner = Planner(source.protocol, source.path, manifest)
    request = planner.request(method=name, source=digest([job.id for job in jobs]), imported=True, jobs=jobs)
    store.record(request)
    return request


def _folds_of(
    path: Path, videos: set[str], tests: Sequence[Sequence[str]], taken: Mapping[int, Path]
) -> list[int]:
    """The one fold whose test videos these are, or else every fold."""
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


def _stack(epochs: Mapping[Path, Mapping[str, Any]], key: str, video: Video) -> Array:
    """(epochs, steps or frames)"""
    rows: list[Array] = []
    for path, scores in epochs.items():
        with blame(path, UserError):
            if key not in scores:
                raise UserError(f"There are no scores for {key}.")
            row = checked_scores(key, video, scores[key], flat=True)
            if np.abs(row).max() > np.finfo(np.float32).max or len(row) != len(rows[0] if rows else row):
                raise UserError(
                    f"The scores of {key} are too large for float32, or unlike the first epoch's."
                )
        rows.append(row.astype(np.float32))
    return np.stack(rows)


def _stored(video: Video, scores: Array, finished: bool) -> Array:
    """Scores keep a value for each frame only if they vary within a step."""
    stack = fitted(video, scores, finished)
    if not finished and stack.shape[1] != video.steps:
        held = np.maximum(video.picks.searchsorted(np.arange(video.n_frames), "right") - 1, 0)
        if np.array_equal(stack[:, video.picks[held]], stack):
            return stack[:, video.picks]
    return stack
