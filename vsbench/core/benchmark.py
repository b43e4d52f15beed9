"""A benchmark is a protocol together with its task and the data files that it runs on."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from vsbench.api.protocol import Protocol
from vsbench.api.task import Dataset, Fold, Judge, Task
from vsbench.core.protocol_loader import load_protocol
from vsbench.core.registry import get_task
from vsbench.core.split_files import read_splits
from vsbench.io.errors import UserError
from vsbench.io.files import Location, as_path, stamp


@dataclass(frozen=True)
class Needs:
    """What one method gets of a dataset, where that is not just its features and folds."""

    streams: Mapping[str, Path] = field(default_factory=dict)
    inputs: Mapping[str, Path | None] = field(default_factory=dict)
    """Each raw input's file or folder. The query has none."""
    trains: bool = True
    supervised: bool = False

    def added_to(self, dataset: Dataset, task: Task, protocol: Protocol | None, path: Path) -> Dataset:
        if not self.trains:
            dataset = replace(dataset, folds=[Fold([], fold.test) for fold in dataset.folds])
        elif self.supervised and dataset.unlabelled:
            # With no labelled item at all, the task says what is missing.
            labelled = (
                [key for key in fold.train if key not in dataset.unlabelled] for fold in dataset.folds
            )
            folds = [
                replace(fold, train=keys or fold.train)
                for fold, keys in zip(dataset.folds, labelled, strict=True)
            ]
            dataset = replace(dataset, folds=folds)
        if self.streams:
            dataset = task.add_streams(dataset, protocol, path, self.streams)
        return task.add_inputs(dataset, protocol, path, self.inputs) if self.inputs else dataset


def raw_inputs(captions: Location | None, videos: Location | None) -> dict[str, Path | None]:
    """Those that a command can give its methods."""
    files = {"captions": as_path(captions), "frames": as_path(videos)}
    return {"query": None} | {name: path for name, path in files.items() if path}


@dataclass(frozen=True)
class Benchmark:
    protocol: Protocol
    task: Task
    files: list[Path]

    @classmethod
    def find(cls, protocol: Protocol, data: Location | None) -> "Benchmark":
        task = get_task(protocol.task)
        files = task.files(protocol, as_path(data or protocol.data))
        if protocol.splits_beside and not protocol.splits:
            splits = _split_file(protocol, files[0])
            return cls.find(protocol.with_splits(splits.name, read_splits(splits)), files[0])
        return cls(protocol, task, files)

    @property
    def path(self) -> Path:
        return self.files[0]

    def load(self, needs: Needs | None = None) -> Dataset:
        where = self.protocol, self.path
        return (needs or Needs()).added_to(self.task.load(*where), self.task, *where)

    def stream_files(self, stream: Path) -> list[Path]:
        """The files that reading this stream may read."""
        return self.task.stream_files(self.protocol, stream) if stream.exists() else [stream]

    def judge(self) -> Judge:
        return self.task.judge(self.protocol, self.path)

    def require_summaries(self, why: str) -> None:
        if self.task.method_task != "summary":
            raise UserError(f"{why}, and {self.protocol.name} is for {self.task.name}.")

    def stamps(self) -> tuple[object, ...]:
        """A value that changes whenever one of the files does."""
        return tuple(map(stamp, self.files))


def _split_file(protocol: Protocol, data: Path) -> Path:
    """Of several files that fit the pattern, it is the one that starts as the dataset's name does."""
    found = sorted(data.parent.glob(protocol.splits_beside))
    own = [each for each in found if data.stem.startswith(each.stem.removesuffix("_split"))]
    if len(own := own or found) == 1:
        return own[0]
    if own:
        raise UserError(f"Both {own[0]} and {own[1]} could be the split file. Name one with --splits.")
    place = data.with_name(protocol.splits_beside.replace("*", data.stem.removesuffix("_gt")))
    raise UserError(f"{protocol.name} needs its split file. Put it at {place}, or name it with --splits.")


def open_benchmark(protocol: Location, data: Location | None, splits: Location | None = None) -> Benchmark:
    return Benchmark.find(load_protocol(protocol, splits), data)
