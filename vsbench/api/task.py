"""The contract for a task: what an item is, what a prediction is, and how it is scored."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from vsbench.api.metric import Metric
from vsbench.io.arrays import LazyArray
from vsbench.io.errors import UserError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from vsbench.api.protocol import Protocol
    from vsbench.io.arrays import Array

NO_BACKBONE = "none"
"""The backbone of a dataset that holds no frame features."""
NO_FEATURES = "no features"
"""The `features` of a dataset that has only its labels."""


@dataclass(frozen=True)
class Fold:
    """The keys of the items in each part of one split."""

    train: list[str]
    test: list[str]
    validation: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Stream:
    """Describes a further set of features for a dataset's items."""

    features: str
    """What made them."""
    dim: int
    checksum: str


@dataclass(frozen=True)
class Dataset:
    """Everything that a method may receive. Items are dataclasses, and test items carry no label."""

    items: Mapping[str, Any]
    folds: list[Fold]
    features: str
    """What made the features, as shown beside every figure."""
    backbone: str | None = None
    synthetic: bool = False
    streams: Mapping[str, Stream] = field(default_factory=dict)
    """The streams that the items carry."""
    copies: Sequence[tuple[str, str]] = ()
    """Pairs of keys with the same item. `run` refuses a fold that tests one and learns from the other."""
    inputs: Mapping[str, str] = field(default_factory=dict)
    """A hash of each raw input that the items carry."""
    unlabelled: Collection[str] = ()
    """Training items that have no label. A supervised method goes without them."""
    incomplete: str = ""
    """If the data is enough to score predictions but not to run a method, what is missing and what to do."""

    @property
    def dim(self) -> int:
        """The width of the items' frame features, or 0 if they have none."""
        values = (value for item in self.items.values() for value in vars(item).values())
        return next((int(each.shape[1]) for each in values if _holds_features(each)), 0)


@dataclass(frozen=True)
class Imported:
    """One run's predictions, which other code made."""

    folds: Mapping[int, Sequence[Array]]
    """For each fold that it covers, each test item's (checkpoints, length) array."""
    read_query: bool = False
    """Whether its files show that it read the query."""


def _holds_features(value: Any) -> bool:
    return isinstance(value, LazyArray) or (getattr(value, "ndim", 0) == 2 and value.dtype.kind == "f")


class Judge(ABC):
    """Holds a dataset's test labels, and scores predictions. No process that trains holds them."""

    digest: str
    """A hash of the labels. When it changes, stored predictions are scored again."""
    notes: Sequence[str] = ()
    departures: Sequence[str] = ()
    """How the data differs from the standard that the protocol names. Titles say so, and quote no paper."""

    @abstractmethod
    def case(self, key: str, prediction: Any) -> Any:
        """What each Metric gets for one item's prediction. It should hold the item's labels too."""

    def curve(self, key: str, predictions: Any) -> Array | None:
        """(checkpoints,) the task's first metric, if it is quicker to score all of an item's at once."""
        return None

    def category(self, key: str) -> str:
        """The item's category, if the dataset has any."""
        return ""

    def name(self, key: str) -> str:
        """The item's real name or title, for output that lists the items."""
        return key

    def unit(self, key: str) -> str:
        """Items with the same unit, such as clips of one video, count as one in intervals and tests."""
        return key

    def length(self, key: str, prediction: Any) -> float | None:
        """The share of the video that a finished summary keeps, or None for any other prediction."""
        return None

    def over_budget(self, key: str, prediction: Any) -> bool:
        """Whether this is a finished summary that is longer than the protocol allows."""
        return False

    def human(self, key: str) -> dict[str, float] | None:
        """The annotators' agreement with each other on one item, if there are several."""
        return None

    def show(self, key: str, predictions: Mapping[str, Any], figure: Figure) -> Mapping[str, str] | None:
        """For the page and `plot scores`: draw each row's prediction on `figure`, or return lines of text.

        The figure has its width, and you may set its height.
        """
        return {name: str(prediction) for name, prediction in predictions.items()}


class Task(ABC):
    """A kind of problem, such as summarizing or titling. It reads datasets and makes their judges."""

    name: str
    metrics: Sequence[Metric]
    """The main ones, which every table shows. Rows rank on the first, and higher is better."""
    stem: str
    """The prefix of the first metric's other columns. "f" gives f_sd, f_oracle, f_low and f_high."""
    controls: Sequence[str] = ()
    """Metrics that only put another one in context. No row is called the best in them."""
    blind: Sequence[str] = ()
    """The reference methods that never look at a pixel."""
    supervised: bool = False
    """Whether training items carry their own labels. If so, rows that saw training labels rank too."""

    @property
    def method_task(self) -> str:
        """The task whose methods run under this one."""
        return self.name

    def suits(self, reference: str) -> bool:
        """Whether this reference method belongs in the task's tables."""
        return True

    @property
    def headings(self) -> dict[str, str]:
        """Each main metric's heading, by its name."""
        return {each.name: each.heading or each.name for each in self.metrics}

    def curve(self, judge: Judge, key: str, predictions: Any) -> Array:
        """(checkpoints,) the first metric on one item, given its prediction at each checkpoint."""
        if (at_once := judge.curve(key, predictions)) is not None:
            return at_once
        return np.array([self.metrics[0].compute(judge.case(key, each)) for each in predictions], float)

    def column(self, metric: str, figure: str) -> str:
        """The column for a metric's "sd", "low", "high", "p_value" or "tied_with_best", such as tau_low."""
        if metric != self.metrics[0].name:
            return f"{metric}_{figure}"
        return figure if figure in ("p_value", "tied_with_best") else f"{self.stem}_{figure}"

    @property
    def contested(self) -> list[str]:
        """The metrics in which rows are tested against the best."""
        return [metric for metric in self.headings if metric not in self.controls]

    def describe(self, protocol: Protocol) -> str:
        """What methods are asked to do under this protocol, for readers of the HTML page."""
        return ""

    @abstractmethod
    def files(self, protocol: Protocol, path: Path | None) -> list[Path]:
        """The dataset's own path, then every other file that it reads. `path` is None without --data."""

    @abstractmethod
    def load(self, protocol: Protocol, path: Path) -> Dataset:
        """The items and folds. It must not give a test item its label."""

    @abstractmethod
    def training_set(self, path: Path) -> Dataset:
        """For `vsbench train`: a dataset with one fold, which has training items and needs no test items."""

    @abstractmethod
    def judge(self, protocol: Protocol, path: Path) -> Judge:
        """A Judge that holds the test labels of the dataset at `path`."""

    @abstractmethod
    def accept(self, item: Any, prediction: Any) -> Any:
        """Convert a prediction to a 1-d float32 array or a JSON value. Raise ValueError if it is invalid."""

    @abstractmethod
    def samples(self) -> Dataset:
        """A tiny synthetic dataset with awkward items, for `vsbench check`."""

    def recognises(self, path: Path) -> bool:
        """For `train` and `data check`, which name no protocol: whether `path` holds this task's data."""
        return False

    def check(self, path: Path) -> tuple[list[str], list[str]]:
        """For `vsbench data check`: the problems of a dataset that it recognises, and notes on it."""
        raise UserError(f"The {self.name} task has no check of its data.")

    def stream_files(self, protocol: Protocol, path: Path) -> list[Path]:
        """As `files`, for a stream."""
        return self.files(protocol, path)

    def read_predictions(self, protocol: Protocol, path: Path, files: Sequence[Path]) -> Imported:
        """For `vsbench score`: one run's predictions, from the files that other code wrote."""
        raise UserError(f"score reads summarizers' scores, and {protocol.name} is for {self.name}.")

    def add_streams(
        self, dataset: Dataset, protocol: Protocol | None, path: Path, files: Mapping[str, Path]
    ) -> Dataset:
        """The dataset at `path`, with these streams on its items. There is no protocol in `vsbench train`."""
        raise UserError(f"The {self.name} task has no streams. Drop --stream.")

    def add_inputs(
        self, dataset: Dataset, protocol: Protocol | None, path: Path, files: Mapping[str, Path | None]
    ) -> Dataset:
        """The dataset at `path`, with these raw inputs on its items. The query has no file."""
        raise UserError(f"The {self.name} task has no raw inputs, so a Method for it takes no `inputs`.")

    def training_labels(self, protocol: Protocol | None, path: Path, keys: Sequence[str]) -> Sequence[Any]:
        """What a supervised method gets as `context.labels`, for these training items."""
        if not self.supervised:
            raise UserError(f"The {self.name} task has no training labels for a supervised method.")
        return ()

    def validation_judge(self, protocol: Protocol, path: Path, keys: Sequence[str]) -> Judge:
        """A Judge that holds the labels of these validation items, and no others."""
        raise UserError(f"The {self.name} task can't select on validation labels.")

    def sample_streams(self, item: Any, names: Sequence[str]) -> Any:
        """For `vsbench check`: one of the samples, with synthetic streams of these names."""
        return item

    def sample_inputs(self, item: Any, names: Sequence[str]) -> Any:
        """For `vsbench check`: one of the samples, with synthetic raw inputs of these names."""
        return item

    def sample_labels(self, items: Sequence[Any]) -> Sequence[Any]:
        """For `vsbench check`: synthetic training labels for these samples."""
        return ()

    def fingerprint(self, item: Any) -> dict[str, Any]:
        """The fields of an item that go into a job's id. If any other field changes, nothing retrains."""
        return {each.name: getattr(item, each.name) for each in fields(item)}

    def outline(self, item: Any) -> Any:
        """What must match for `compare --data` to score stored predictions against another file."""
        return None

    def cost_item(self, like: Any) -> Any:
        """The item on which the cost of one prediction is measured, or None to measure nothing."""
        return None

    def published(self, protocol: Protocol) -> list[dict[str, Any]]:
        """Rows quoted from papers, each with a `method`, `figures`, `notes` and the `labels` that it saw."""
        return []
