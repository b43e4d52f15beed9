"""Scores titles and covers against the test labels."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from vsbench import Array, Judge
from vsbench.io.files import digest
from vsbench_tcr.rouge import rouge
from vsbench_tcr.talks import read_lines


def _plain(title: str) -> str:
    return " ".join(title.casefold().split())


class TitleJudge(Judge):
    def __init__(self, folder: Path) -> None:
        self.lines = read_lines(folder / "test.jsonl")
        self.digest = digest({key: [line.title, line.cover_index] for key, line in self.lines.items()})
        trained = {_plain(line.title) for line in read_lines(folder / "train.jsonl").values()}
        self.seen = {key for key, line in self.lines.items() if _plain(line.title) in trained}
        if self.seen:
            count = f"{len(self.seen)} of the {len(self.lines)} test titles"
            self.notes = [f"{count} also occur in training. ROUGE on new titles leaves them out."]

    def curve(self, key: str, predictions: Any) -> Array:
        return np.array([self.score(key, each)["rougeL"] for each in predictions])

    def score(self, key: str, prediction: Any) -> dict[str, float]:
        line = self.lines[key]
        cover = math.nan if line.cover_index is None else 100.0 * (prediction["cover"] == line.cover_index)
        scores = rouge(line.title, prediction["title"])
        new = {f"{name}_new": math.nan if key in self.seen else value for name, value in scores.items()}
        return {**scores, **new, "cover_accuracy": cover}

    def name(self, key: str) -> str:
        return self.lines[key].title

    def show(self, key: str, predictions: Mapping[str, Any], figure: object) -> dict[str, str]:
        titles = {name: each["title"] for name, each in predictions.items()}
        return {"true title": self.lines[key].title, **titles}
