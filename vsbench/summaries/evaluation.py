"""Scores arrays directly, with no store. Labels are read once, so it suits a training loop."""

import warnings
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vsbench.data.predictions import Entry
from vsbench.errors import UserError
from vsbench.protocol import Protocol
from vsbench.sources import Location, open_source
from vsbench.summaries.judge import SummaryJudge
from vsbench.summaries.scores import are_finished, by_video, checked_scores, fitted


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
) -> pd.DataFrame:
    """F, tau and rho for each fold and test video.

    `scores` maps videos to arrays of shape (steps,), or (checkpoints, steps), which adds a `checkpoint`
    column. Every test video of the chosen folds must be there. Finished summaries, with a 0 or 1 for each
    frame, are scored as they are, and add the columns `length` and `over_budget`.
    """
    source = open_source(protocol, data, splits)
    if source.protocol.task != "summary":
        raise UserError(
            f"evaluate scores summaries, and {source.protocol.name} is for {source.protocol.task}."
        )
    judge = _judge(source.protocol.model_dump_json(), source.path, source.stamps())
    pairs = [
        (fold, key)
        for fold in source.protocol.chosen_folds(len(judge.tests), folds)
        for key in judge.tests[fold]
    ]
    entries = {str(label): Entry(each) for label, each in scores.items()}
    found = by_video(entries, judge.index, source.protocol.numbering)
    arrays, shapes = {}, set()
    for key in dict.fromkeys(key for _, key in pairs):
        if key not in found:
            raise UserError(f"There are no scores for the test video {key}. Add them, or pass `folds`.")
        arrays[key] = checked_scores(key, judge.marks[key].video, found[key])
        shapes.add(arrays[key].shape[:-1])
        if len(shapes) > 1:
            raise UserError(f"{key} has a different number of checkpoints from the videos before it.")
    finished = are_finished((judge.marks[key].video, array) for key, array in arrays.items())
    figures = {}
    for key, array in arrays.items():
        marks = judge.marks[key]
        arrays[key] = np.atleast_2d(fitted(marks.video, array, finished))
        figures[key] = (marks.f_score(arrays[key]), *marks.ranks(arrays[key]))

    values = np.concatenate([figures[key] for _, key in pairs], axis=1)
    each = values.shape[1] // len(pairs)
    columns = {
        name: np.repeat(column, each)
        for name, column in zip(("fold", "video"), zip(*pairs, strict=True), strict=True)
    }
    if shapes != {()}:
        columns["checkpoint"] = np.tile(np.arange(each), len(pairs))
    table = pd.DataFrame(columns | dict(zip(("f_score", "tau", "rho"), values, strict=True)))
    if finished:
        table["length"] = [judge.length(key, row) for _, key in pairs for row in arrays[key]]
        table["over_budget"] = [judge.over_budget(key, row) for _, key in pairs for row in arrays[key]]
    return table
