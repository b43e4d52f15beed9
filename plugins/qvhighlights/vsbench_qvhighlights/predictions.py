"""Reads predictions as they are published: JSON lines with `qid` and `pred_saliency_scores`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field

from vsbench import Imported, UserError
from vsbench.io.errors import warn
from vsbench.io.json_lines import read_json_lines
from vsbench_qvhighlights.clips import SLACK
from vsbench_qvhighlights.labels import Query
from vsbench_qvhighlights.layout import STEP_SECONDS


class Line(BaseModel):
    qid: int
    vid: str | None = None
    query: str | None = None
    pred_saliency_scores: list[float] = Field(min_length=1)


def read_predictions(files: Sequence[Path], queries: Mapping[str, Query]) -> Imported:
    """Several files are parts of one run. Lines that repeat the query come from code that read it."""
    lines: dict[str, Line] = {}
    for path in files:
        for line in read_json_lines(path, Line):
            if lines.setdefault(qid := str(line.qid), line) is not line:
                raise UserError(f"{path}: the qid {qid} is there twice. Give one run's predictions.")
            if qid in queries and line.vid not in (None, queries[qid].vid):
                raise UserError(
                    f"{path}: the qid {qid} is on {line.vid}, and in the labels on {queries[qid].vid}."
                )
    if absent := [qid for qid in queries if qid not in lines]:
        raise UserError(f"{files[0]} has no scores for {len(absent):,} queries, such as the qid {absent[0]}.")
    with np.errstate(over="ignore"):
        arrays = {qid: np.array([lines[qid].pred_saliency_scores], np.float32) for qid in queries}
    if faulty := [qid for qid, each in arrays.items() if not np.isfinite(each).all()]:
        raise UserError(f"{files[0]}: the scores of the qid {faulty[0]} hold NaN or infinity.")
    if odd := sum(abs(arrays[qid].shape[1] - each.steps) > SLACK for qid, each in queries.items()):
        warn(f"{odd:,} queries don't have a score for each {STEP_SECONDS} s, so they are cut or padded.")
    return Imported({0: list(arrays.values())}, read_query=any(each.query for each in lines.values()))
