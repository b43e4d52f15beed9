"""The highlights task: any summarizer scores a clip's steps, and one query's labels judge them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from vsbench import Array, Dataset, Imported, Judge, Metric, UserError, Video, VideoTask
from vsbench_qvhighlights.layout import FEATURES, TEST_FILE, TRAINING_FILE, folder_of
from vsbench_qvhighlights.metrics import average_precision, hit

if TYPE_CHECKING:
    from vsbench import Protocol

QUOTED = {"Moment-DETR": (35.65, 55.55), "QD-DETR": (39.49, 64.13)}


class Highlights(VideoTask):
    name = "highlights"
    metrics = (
        Metric(
            "hl_map",
            lambda each: average_precision(each.scores[None], each.positive)[0],
            "Mean average precision, from 0 to 100, in finding the steps that an annotator called very good.",
            "mAP",
            decimals=2,
        ),
        Metric(
            "hit1",
            lambda each: hit(each.scores, each.positive),
            "The percentage of queries for which some annotator called the top-scoring step very good.",
            "HIT@1",
            decimals=2,
        ),
    )
    stem = "hl_map"
    blind = ("random", "constant", "position", "early")

    def suits(self, reference: str) -> bool:
        return reference not in ("short-shots", "blind")  # the dataset has no shots

    def describe(self, protocol: Protocol) -> str:
        return (
            "A method scores every 2 seconds of a clip. Three annotators were given a sentence, the query, "
            "and rated how good each moment that matches it would be as a highlight. Clips that were cut "
            "from one video count as one video in intervals and tests."
        )

    def recognises(self, path: Path) -> bool:
        return any((folder_of(path) / name).is_file() for name in (TEST_FILE, TRAINING_FILE))

    def files(self, protocol: Protocol, path: Path | None) -> list[Path]:
        if path is None:
            raise UserError(f"Pass --data FOLDER, with {TEST_FILE} in it.")
        if protocol.folds != 1 or protocol.train_files or protocol.transfer:
            raise UserError(
                f"{TEST_FILE} gives the one fold. Drop --splits, `folds`, `train_files` and `transfer`."
            )
        if not ((folder := folder_of(path)) / TEST_FILE).is_file():
            raise UserError(f"{folder} is not a folder with {TEST_FILE} in it. Check --data.")
        return [
            folder,
            *filter(Path.exists, (folder / each for each in (TEST_FILE, TRAINING_FILE, FEATURES))),
        ]

    def stream_files(self, protocol: Protocol, path: Path) -> list[Path]:
        return [path]

    def load(self, protocol: Protocol, path: Path) -> Dataset:
        from vsbench_qvhighlights.clips import load

        return load(path, protocol.validation)

    def training_set(self, path: Path) -> Dataset:
        from vsbench_qvhighlights.clips import load

        return load(folder_of(path), tested=False)

    def add_streams(
        self, dataset: Dataset, protocol: Protocol | None, path: Path, files: Mapping[str, Path]
    ) -> Dataset:
        from vsbench_qvhighlights.extras import add_streams

        return add_streams(dataset, folder_of(path), files)

    def add_inputs(
        self, dataset: Dataset, protocol: Protocol | None, path: Path, files: Mapping[str, Path | None]
    ) -> Dataset:
        from vsbench_qvhighlights.extras import add_inputs

        return add_inputs(dataset, folder_of(path), files)

    def judge(self, protocol: Protocol, path: Path) -> Judge:
        from vsbench_qvhighlights.judge import HighlightJudge
        from vsbench_qvhighlights.labels import read_queries

        return HighlightJudge(read_queries(path / TEST_FILE))

    def validation_judge(self, protocol: Protocol, path: Path, keys: Sequence[str]) -> Judge:
        from vsbench_qvhighlights.judge import HighlightJudge
        from vsbench_qvhighlights.labels import first_queries

        queries = first_queries(path / TRAINING_FILE)
        return HighlightJudge({key: queries[key] for key in keys}, is_test_set=False)

    def training_labels(self, protocol: Protocol | None, path: Path, keys: Sequence[str]) -> list[Array]:
        from vsbench_qvhighlights.clips import training_labels

        return training_labels(folder_of(path), keys)

    def read_predictions(self, protocol: Protocol, path: Path, files: Sequence[Path]) -> Imported:
        from vsbench_qvhighlights.labels import read_queries
        from vsbench_qvhighlights.predictions import read_predictions

        return read_predictions(files, read_queries(path / TEST_FILE))

    def accept_outside(self, item: Video, prediction: Any) -> Array:
        """Of any length, as the metrics cut or pad them."""
        if np.ndim(prediction) != 1 or not len(prediction):
            raise ValueError(f"they have shape {np.shape(prediction)}, not ({item.steps},)")
        return self.finite(prediction)

    def check(self, path: Path) -> tuple[list[str], list[str]]:
        from vsbench_qvhighlights.checkup import problems_and_notes

        return problems_and_notes(folder_of(path))

    def published(self, protocol: Protocol) -> list[dict[str, Any]]:
        notes = ["quoted from the figures that its authors store with their predictions; it reads the query"]
        return [
            {
                "method": method,
                "labels": "training",
                "notes": notes,
                "figures": {"hl_map": hl_map, "hit1": hit1, "features": "as published"},
            }
            for method, (hl_map, hit1) in QUOTED.items()
        ]
