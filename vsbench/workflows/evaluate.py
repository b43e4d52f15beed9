"""`vsbench.evaluate`: score arrays directly, with no runs folder. It is quick enough for a training loop."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vsbench.api.protocol import Protocol
from vsbench.api.task import Judge
from vsbench.core.benchmark import Benchmark, open_benchmark
from vsbench.core.registry import metrics_of
from vsbench.io.arrays import Array
from vsbench.io.errors import UserError, not_among
from vsbench.io.files import Location, as_list
from vsbench.leaderboard.measuring import measure
from vsbench.summarization.external.checks import accepted, are_finished, by_video, checked_scores, fitted
from vsbench.summarization.external.score_files import RawScores
from vsbench.summarization.judge import SummaryJudge


@lru_cache(maxsize=4)
def _judge(protocol_json: str, path: Path, stamps: object) -> SummaryJudge:
    judge = SummaryJudge(Protocol.model_validate_json(protocol_json), path)
    for note in judge.notes:
        warnings.warn(note, stacklevel=3)
    return judge


def evaluate(
    scores: Mapping[str, Any],
    protocol: Location = "tvsum-5fold",
    data: Location | None = None,
    *,
    folds: Sequence[int] | None = None,
    splits: Location | None = None,
    metrics: str | Sequence[str] = (),
) -> pd.DataFrame:
    """F, tau and rho for each fold and test video, and any further `metrics` that are named.

    `scores` maps videos to arrays of shape (steps,), or (checkpoints, steps), which adds a `checkpoint`
    column. Every test video of the chosen folds must be there. Finished summaries, with a 0 or 1 for each
    frame, are scored as they are, and add the columns `length` and `over_budget`.
    """
    benchmark = open_benchmark(protocol, data, splits)
    benchmark.require_summaries("evaluate scores summaries")
    if benchmark.task.name != "summary":
        return _by_metrics(scores, benchmark, folds, as_list(metrics))
    judge = _judge(benchmark.protocol.model_dump_json(), benchmark.path, benchmark.stamps())
    folds = benchmark.protocol.chosen_folds(len(judge.tests), folds)
    pairs = [(fold, key) for fold in folds for key in judge.tests[fold]]
    entries = {str(alias): RawScores(each) for alias, each in scores.items()}
    found = by_video(entries, judge.index, benchmark.protocol.numbering)
    arrays, shapes = {}, set()
    for key in dict.fromkeys(key for _, key in pairs):
        if key not in found:
            raise UserError(f"There are no scores for the test video {key}. Add them, or pass `folds`.")
        arrays[key] = checked_scores(key, judge.ground_truth[key].video, found[key])
        shapes.add(arrays[key].shape[:-1])
        if len(shapes) > 1:
            raise UserError(f"{key} has a different number of checkpoints from the videos before it.")
    finished = are_finished((judge.ground_truth[key].video, array) for key, array in arrays.items())
    figures = {}
    for key, array in arrays.items():
        truth = judge.ground_truth[key]
        arrays[key] = np.atleast_2d(fitted(truth.video, array, finished))
        figures[key] = (truth.f_score(arrays[key]), *truth.ranks(arrays[key]))

    values = np.concatenate([figures[key] for _, key in pairs], axis=1)
    each = values.shape[1] // len(pairs)
    fold_column, video_column = zip(*pairs, strict=True)
    columns = {"fold": np.repeat(fold_column, each), "video": np.repeat(video_column, each)}
    if shapes != {()}:
        columns["checkpoint"] = np.tile(np.arange(each), len(pairs))
    table = pd.DataFrame(columns | dict(zip(("f_score", "tau", "rho"), values, strict=True)))
    for name in as_list(metrics):
        table[name] = _values(name, benchmark, judge, [(key, row) for _, key in pairs for row in arrays[key]])
    if finished:
        table["length"] = [judge.length(key, row) for _, key in pairs for row in arrays[key]]
        table["over_budget"] = [judge.over_budget(key, row) for _, key in pairs for row in arrays[key]]
    return table


def _values(
    name: str, benchmark: Benchmark, judge: Judge, predictions: Iterable[tuple[str, Array]]
) -> list[float]:
    if name not in (known := metrics_of(benchmark.task)):
        raise not_among("vsbench", "metric", name, known)
    faults: dict[str, str] = {}
    values = [measure(judge, {name: known[name]}, key, each, faults)[name] for key, each in predictions]
    if faults:
        raise UserError(faults[name])
    return values


def _by_metrics(
    scores: Mapping[Any, Any], benchmark: Benchmark, folds: Sequence[int] | None, more: Sequence[str]
) -> pd.DataFrame:
    """For a task that makes no summaries."""
    dataset, judge, given = (
        benchmark.load(),
        benchmark.judge(),
        {str(key): each for key, each in scores.items()},
    )
    folds = benchmark.protocol.chosen_folds(len(dataset.folds), folds)
    table = pd.DataFrame(
        [(n, key) for n in folds for key in dataset.folds[n].test], columns=["fold", "video"]
    )
    if absent := [key for key in table["video"] if key not in given]:
        raise UserError(f"There are no scores for the test video {absent[0]}. Add them, or pass `folds`.")
    arrays = accepted(benchmark.task, dataset.items, {key: given[key] for key in table["video"]})
    for name in [*benchmark.task.headings, *more]:
        table[name] = _values(name, benchmark, judge, [(key, arrays[key]) for key in table["video"]])
    return table
