"""Stores other people's predictions as jobs, so that they are scored as any method's are."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from vsbench.api import Array, Video
from vsbench.data.predictions import Predictions, read_predictions
from vsbench.data.videos import read_videos
from vsbench.errors import UserError, blame
from vsbench.files import digest
from vsbench.jobs.plan import Manifest, Planner
from vsbench.jobs.store import Job, Request, Result, Store
from vsbench.registry import registry
from vsbench.sources import Source
from vsbench.summaries.scores import checked_scores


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
    standard = {group: key for key, group in read_videos(source.path).groups.items()}

    results: dict[int, Result] = {}
    owners: dict[int, Path] = {}
    for run in read_predictions(paths, source.protocol.dataset):
        epochs = [
            (path, {standard.get(key, key): each for key, each in found.items()})
            for path, found in run.epochs
        ]
        run = Predictions(run.path, epochs)
        for fold in _folds_of(run, manifest.tests, owners):
            scores = [_stack(run, key, dataset.items[key]) for key in manifest.tests[fold]]
            results[fold], owners[fold] = Result(scores, [{} for _ in epochs]), run.path

    jobs = [Job(id=digest(results[fold].predictions), fold=fold, seed=0) for fold in sorted(results)]
    for job in jobs:
        store.write(job, results[job.fold])
    planner = Planner(source.protocol, source.path, manifest)
    request = planner.request(method=name, source=digest([job.id for job in jobs]), imported=True, jobs=jobs)
    store.record(request)
    return request


def _folds_of(run: Predictions, tests: Sequence[Sequence[str]], taken: Mapping[int, Path]) -> list[int]:
    """The one fold whose test videos these are, or else every fold."""
    videos = run.epochs[-1][1].keys()
    exact = [fold for fold, test in enumerate(tests) if videos == set(test)]
    folds = [fold for fold in exact if fold not in taken][:1] or exact or list(range(len(tests)))
    if not exact:
        everyone = {key for test in tests for key in test}
        nearest = min([*map(set, tests), everyone], key=lambda wanted: len(wanted ^ videos))
        if missing := sorted(nearest - videos):
            raise UserError(
                f"{run.path} has no scores for {', '.join(missing)}. Check the file, or pass --splits."
            )
        if not everyone <= videos:
            folds = [fold for fold, test in enumerate(tests) if set(test) == nearest]
    for fold in set(folds) & taken.keys():
        raise UserError(
            f"{taken[fold]} and {run.path} both hold fold {fold}'s videos. Give one for each fold."
        )
    return folds


def _stack(run: Predictions, key: str, video: Video) -> Array:
    """(epochs, steps), or (epochs, frames) if the scores vary within a step."""
    rows: list[Array] = []
    for path, scores in run.epochs:
        with blame(path, UserError):
            if key not in scores:
                raise UserError(f"There are no scores for {key}.")
            row = checked_scores(key, video, scores[key], flat=True)
            if np.abs(row).max() > np.finfo(np.float32).max or len(row) != len(rows[0] if rows else row):
                raise UserError(
                    f"The scores of {key} are too large for float32, or unlike the first epoch's."
                )
        rows.append(row.astype(np.float32))
    stack = np.stack(rows)
    if stack.shape[1] != video.steps:
        held = np.maximum(video.picks.searchsorted(np.arange(video.n_frames), "right") - 1, 0)
        if np.array_equal(stack[:, video.picks[held]], stack):
            return stack[:, video.picks]
    return stack
