"""The titles task. It uses only vsbench's public names, as an outside plugin would."""

from __future__ import annotations

import math
import operator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vsbench import Dataset, Judge, Metric, Task, UserError
from vsbench.io.errors import require_extra
from vsbench_tcr.config import LIBRARIES
from vsbench_tcr.item import Talk

if TYPE_CHECKING:
    from vsbench import Protocol

ROUGES = {
    "L": "the longest sequence of words shared with the true title",
    "1": "the words that the title shares with the true one",
    "2": "the pairs of neighbouring words that the two titles share",
}


def _rouge(kind: str) -> Metric:
    about = f"ROUGE-{kind}, from 0 to 100: {ROUGES[kind]}."
    return Metric(f"rouge{kind}", lambda each: each.rouge[f"rouge{kind}"], about, f"R-{kind}", decimals=2)


def _rouge_on_new_titles(kind: str) -> Metric:
    return Metric(
        f"rouge{kind}_new",
        lambda each: each.rouge[f"rouge{kind}"] if each.is_new else math.nan,
        f"ROUGE-{kind} on the videos whose true title is not among the training titles.",
        f"new R-{kind}",
        decimals=2,
    )


COVER = Metric(
    "cover_accuracy",
    lambda each: math.nan if each.true_cover is None else 100 * (each.cover == each.true_cover),
    "The percentage of videos for which the method picked the true cover.",
    "cover",
    decimals=2,
)


class Titles(Task):
    name = "titles"
    metrics = (*map(_rouge, ROUGES), COVER, *map(_rouge_on_new_titles, ROUGES))
    stem = "rougeL"
    supervised = True

    def describe(self, protocol: Protocol) -> str:
        return "A method writes a title for each video, and may pick one of its frames as a cover."

    def files(self, protocol: Protocol, path: Path | None) -> list[Path]:
        from vsbench_tcr.demo import demo_folder
        from vsbench_tcr.talks import PARTS

        if path is None and protocol.dataset != "titles-demo":
            raise UserError("Pass --data FOLDER, with train.jsonl, val.jsonl and test.jsonl in it.")
        if protocol.folds != 1 or protocol.train_files:
            raise UserError(
                "Titles have one fold, given by their three files. Set `folds = 1`, with no --splits."
            )
        folder = _folder(path or demo_folder())
        parts = [folder / f"{part}.jsonl" for part in PARTS]
        if absent := [each.name for each in parts if not each.is_file()]:
            raise UserError(f"{folder} lacks {', '.join(absent)}. Check --data.")
        return [folder, *parts, *folder.glob("features.h5")]

    def load(self, protocol: Protocol, path: Path) -> Dataset:
        from vsbench_tcr.talks import read_folder

        return read_folder(path)

    def training_set(self, path: Path) -> Dataset:
        from vsbench_tcr.talks import read_folder

        require_extra("titles", *LIBRARIES)
        return read_folder(_folder(path), ("train", "val"))

    def judge(self, protocol: Protocol, path: Path) -> Judge:
        require_extra("titles", *LIBRARIES)
        from vsbench_tcr.judge import TitleJudge

        return TitleJudge(path)

    def accept(self, item: Talk, prediction: Any) -> dict[str, Any]:
        fields = {"title": prediction} if isinstance(prediction, str) else prediction
        if not isinstance(fields, dict) or not isinstance(fields.get("title"), str):
            raise ValueError("a prediction is a title, or a dict with a `title` and perhaps a `cover`")
        cover = None if fields.get("cover") is None else operator.index(fields["cover"])
        if cover is not None and not 0 <= cover < (0 if item.frames is None else len(item.frames)):
            raise ValueError(f"the cover {cover} is not one of the item's frames")
        return {"title": fields["title"], "cover": cover}

    def samples(self) -> Dataset:
        from vsbench_tcr.demo import samples

        require_extra("titles", *LIBRARIES)
        return samples()

    def outline(self, item: Talk) -> Any:
        return [item.sentences, 0 if item.frames is None else len(item.frames)]


def _folder(path: Path) -> Path:
    return path.parent if path.is_file() else path
