"""The built-in task: score each step of a video. It registers as any plugin's task would."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vsbench.api.hooks import hookimpl
from vsbench.api.method import lazy
from vsbench.api.metric import Metric
from vsbench.api.reader import Reader
from vsbench.api.task import Dataset, Imported, Judge, Task
from vsbench.api.video import Video
from vsbench.io.arrays import Array
from vsbench.summarization.columns import MAIN, OTHERS
from vsbench.summarization.video_task import VideoTask

if TYPE_CHECKING:
    from vsbench.api.protocol import Protocol

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the protocols inside the package. An editable install finds them one level up.
PROTOCOLS = _PACKAGE / "protocols" if (_PACKAGE / "protocols").is_dir() else _PACKAGE.parent / "protocols"


class Summarization(VideoTask):
    name = "summary"
    metrics = MAIN
    stem = "f"
    controls = ("f_shifted", "tau_content")
    blind = ("random", "constant", "position", "short-shots", "early", "blind")

    def describe(self, protocol: Protocol) -> str:
        counted = "the closest one counts" if protocol.reduction == "max" else "F is the mean over them"
        return (
            "A method gives each moment of a video a score. The video is cut into short shots, and those "
            f"with the greatest total score that fit in {100 * protocol.budget:g}% of it become the summary. "
            f"That is compared with the summaries of several human annotators, and {counted}. "
            "Delta is the mean score that some methods are trained towards."
        )

    def files(self, protocol: Protocol, path: Path | None) -> list[Path]:
        from vsbench.summarization.datasets.folds import borrowed
        from vsbench.summarization.datasets.locate import annotation_file, borrowed_files, dataset_file
        from vsbench.summarization.datasets.readers import other_files

        main = dataset_file(protocol.dataset, path)
        training = [
            *map(Path, protocol.train_files),
            *filter(None, borrowed_files(borrowed(protocol), main).values()),
        ]
        linked = [other for each in (main, *training) if each.exists() for other in other_files(each)]
        return [main, *filter(None, [annotation_file(main)]), *training, *linked]

    def load(self, protocol: Protocol, path: Path) -> Dataset:
        from vsbench.summarization.inputs import load

        return load(protocol, path)

    def training_set(self, path: Path) -> Dataset:
        from vsbench.summarization.inputs import training_set

        return training_set(path)

    def judge(self, protocol: Protocol, path: Path) -> Judge:
        from vsbench.summarization.judge import SummaryJudge

        return SummaryJudge(protocol, path)

    def add_streams(
        self, dataset: Dataset, protocol: Protocol | None, path: Path, files: Mapping[str, Path]
    ) -> Dataset:
        from vsbench.summarization.inputs import add_streams

        return add_streams(dataset, protocol, path, files)

    def add_inputs(
        self, dataset: Dataset, protocol: Protocol | None, path: Path, files: Mapping[str, Path | None]
    ) -> Dataset:
        from vsbench.summarization.raw_inputs import add_inputs

        return add_inputs(dataset, protocol, path, files)

    def training_labels(self, protocol: Protocol | None, path: Path, keys: Sequence[str]) -> list[Array]:
        from vsbench.summarization.datasets.labels import read_gtscores
        from vsbench.summarization.inputs import sources_of

        sources, labels = sources_of(protocol, path)[1], list[Array]()
        for _, group in groupby((sources[key] for key in keys), lambda each: each[0].path):
            files, own = zip(*group, strict=True)
            labels += read_gtscores(files[0], own)
        return labels

    def validation_judge(self, protocol: Protocol, path: Path, keys: Sequence[str]) -> Judge:
        from vsbench.summarization.judge import SummaryJudge

        return SummaryJudge(protocol, path, keys)

    def outline(self, item: Video) -> Any:
        return [item.picks, item.n_frames]

    def read_predictions(self, protocol: Protocol, path: Path, files: Sequence[Path]) -> Imported:
        from vsbench.summarization.external.per_fold import predictions_by_fold

        return Imported(predictions_by_fold(files, protocol, path))

    def check(self, path: Path) -> tuple[list[str], list[str]]:
        from vsbench.summarization.datasets.checkup import problems_and_notes

        return problems_and_notes(path)

    def published(self, protocol: Protocol) -> list[dict[str, Any]]:
        from vsbench.summarization.published import quoted_rows

        return quoted_rows(protocol)


@hookimpl
def vsbench_tasks() -> list[Task]:
    return [Summarization()]


@hookimpl
def vsbench_metrics() -> list[Metric]:
    return OTHERS


@hookimpl
def vsbench_datasets() -> list[Reader]:
    mrhisum = "vsbench.summarization.datasets.mrhisum"
    return [
        Reader("hdf5", lambda path: False, lazy("vsbench.io.hdf5:hdf5_file")),  # it gets what no other claims
        Reader(
            "mrhisum",
            lazy(f"{mrhisum}:recognises"),
            lazy(f"{mrhisum}:MrHiSumFile"),
            lazy(f"{mrhisum}:visual_files"),
        ),
        Reader("arrays", lazy(f"{mrhisum}:is_feature_file"), lazy(f"{mrhisum}:FeatureFile")),
    ]


@hookimpl
def vsbench_protocols() -> list[Path]:
    return list(PROTOCOLS.glob("*.toml"))
