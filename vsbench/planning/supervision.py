"""The labels that a job may see: its training items' if it is supervised, and its validation items'."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np

from vsbench.api.task import Fold, Judge
from vsbench.core.benchmark import Benchmark
from vsbench.io.files import digest


@dataclass
class Supervision:
    """For one fold. The method gets `labels`, and never the judge."""

    benchmark: Benchmark
    fold: Fold
    labels: Sequence[Any] = ()
    judge: Judge | None = None

    @classmethod
    def of(cls, benchmark: Benchmark, fold: Fold, supervised: bool, validated: bool) -> "Supervision":
        task, where = benchmark.task, (benchmark.protocol, benchmark.path)
        return cls(
            benchmark,
            fold,
            tuple(task.training_labels(*where, fold.train)) if supervised else (),
            task.validation_judge(*where, fold.validation) if validated and fold.validation else None,
        )

    def hashed_with(self, training: str) -> str:
        """A fold's hash of what it trains on, with these labels added. With none, it stays as it is."""
        protocol = self.benchmark.protocol
        validation = self.judge and [self.judge.digest, protocol.budget, protocol.reduction]
        return digest([training, self.labels, validation]) if self.labels or validation else training

    def score(self, predictions: Sequence[Any]) -> float:
        """The first metric of one prediction for each validation item."""
        assert self.judge
        curve = partial(self.benchmark.task.curve, self.judge)
        return fmean(
            curve(key, each[None] if isinstance(each, np.ndarray) else [each])[0]
            for key, each in zip(self.fold.validation, predictions, strict=True)
        )


def labels_hash(folds: Sequence[Supervision]) -> str:
    """A hash of the labels of all these folds, or "" if they have none."""
    hashes = [each.hashed_with("") for each in folds]
    return digest(hashes) if any(hashes) else ""
