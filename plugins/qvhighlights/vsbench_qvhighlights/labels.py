"""Reads the released queries and their annotators' scores."""

from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

from vsbench import Array, UserError
from vsbench.io.json_lines import read_json_lines
from vsbench_qvhighlights.layout import STEP_SECONDS

BEST = 4
"""The score "very good", which makes a step positive."""
LONGEST = 200_000
"""In seconds."""


class Query(BaseModel):
    qid: int
    query: str
    vid: str
    duration: float = Field(ge=STEP_SECONDS, le=LONGEST)
    relevant_clip_ids: list[Annotated[int, Field(ge=0)]] = Field(min_length=1)
    saliency_scores: list[list[Annotated[int, Field(ge=0, le=BEST)]]]

    @model_validator(mode="after")
    def _fits_the_clip(self) -> Self:
        ids, widths = self.relevant_clip_ids, {*map(len, self.saliency_scores)}
        if len(self.saliency_scores) != len(ids) or len(widths) != 1 or 0 in widths:
            raise ValueError("`saliency_scores` needs each annotator's score for each of `relevant_clip_ids`")
        if max(ids) >= self.steps or len({*ids}) < len(ids):
            raise ValueError(f"`relevant_clip_ids` must be distinct, and among the clip's {self.steps} steps")
        return self

    @property
    def steps(self) -> int:
        return int(self.duration // STEP_SECONDS)

    @property
    def source(self) -> str:
        """The YouTube id of the video that the clip was cut from."""
        return self.vid[:11]

    def scores(self) -> Array:
        """(annotators, steps), with 0 outside the query's moments."""
        scores = np.zeros((self.steps, len(self.saliency_scores[0])), np.int8)
        scores[self.relevant_clip_ids] = self.saliency_scores
        return scores.T


def read_queries(path: Path) -> dict[str, Query]:
    """By `qid`, in the file's order."""
    found: dict[str, Query] = {}
    for each in read_json_lines(path, Query):
        if found.setdefault(str(each.qid), each) is not each:
            raise UserError(f"{path} has the qid {each.qid} twice.")
    if not found:
        raise UserError(f"{path} holds no queries.")
    return found


def first_queries(path: Path) -> dict[str, Query]:
    """The first query on each clip, by `vid`. There are none if the file is not there."""
    return {each.vid: each for each in reversed(read_queries(path).values())} if path.is_file() else {}
