"""Scores titles and covers against the test labels."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from vsbench import Judge
from vsbench.io.files import digest
from vsbench_tcr.rouge import rouge
from vsbench_tcr.talks import read_lines


def _plain(title: str) -> str:
    return " ".join(title.casefold().split())


class Case(NamedTuple):
    """What a Metric gets for one video."""

    title: str
    true_title: str
    rouge: dict[str, float]
    is_new: bool
    """Whether training lacks the true title."""
    cover: int | None
    true_cover: int | None


class TitleJudge(Judge):
    def __init__(self, folder: Path) -> None:
        self.lines = read_lines(folder / "test.jsonl")
        self.digest = digest({key: [line.title, line.cover_index] for key, line in self.lines.items()})
        trained = {_plain(line.title) for line in read_lines(folder / "train.jsonl").values()}
        self.seen = {key for key, line in self.lines.items() if _plain(line.title) in trained}
        if self.seen:
            count = f"{len(self.seen)} of the {len(self.lines)} test titles"
            self.notes = [f"{count} also occur in training. ROUGE on new titles leaves them out."]

    def case(self, key: str, prediction: Any) -> Case:
        line, title = self.lines[key], prediction["title"]
        scores = rouge(line.title, title)
        return Case(title, line.title, scores, key not in self.seen, prediction["cover"], line.cover_index)

    def name(self, key: str) -> str:
        return self.lines[key].title

    def show(self, key: str, predictions: Mapping[str, Any], figure: object) -> dict[str, str]:
        titles = {name: each["title"] for name, each in predictions.items()}
        return {"true title": self.lines[key].title, **titles}
