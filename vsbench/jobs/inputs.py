"""Gathers, in the launching process, all that a training may see. Test labels are no part of it."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from vsbench.api.task import Dataset, Task
from vsbench.api.video import Video
from vsbench.core.benchmark import Benchmark
from vsbench.core.registry import get_task
from vsbench.jobs.trainings import Training
from vsbench.planning.manifest import Manifest
from vsbench.planning.plan import job_id
from vsbench.planning.supervision import Supervision
from vsbench.store.records import changed_since_planned
from vsbench.store.requests import Request


@dataclass(frozen=True)
class Inputs:
    task: Task
    about: Dataset
    """The dataset with just one of its items, to describe a saved model's features."""
    train: list[Any]
    validation: list[Any]
    tests: list[list[Any]]
    labels: Sequence[Any]
    validated: bool

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Making an item again makes its arrays read-only again. A Video sees to that itself."""
        vars(self).update(state)
        for items in (self.train, self.validation, *self.tests):
            items[:] = [each if isinstance(each, Video) else replace(each) for each in items]


class Feeder:
    """Keeps the last dataset open. Several threads may ask it at once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last: tuple[object, Benchmark, Dataset, Manifest] | None = None

    def inputs(self, training: Training) -> tuple[Inputs, Callable[[list[Any]], float]]:
        """Also the function that scores predictions for the validation items. It stays in this process."""
        with self._lock:
            benchmark, dataset, seen = self._as_planned(training)
        fold = seen.fold
        parts = [fold.train, fold.validation, *(dataset.folds[job.fold].test for job in training.jobs)]
        train, validation, *tests = ([dataset.items[key] for key in keys] for keys in parts)
        about = replace(dataset, items={"": tests[0][0]}, folds=[], copies=())
        return Inputs(
            benchmark.task, about, train, validation, tests, seen.labels, bool(seen.judge)
        ), seen.score

    def dataset(self, training: Training) -> tuple[Benchmark, Dataset]:
        with self._lock:
            return self._as_planned(training)[:2]

    def _as_planned(self, training: Training) -> tuple[Benchmark, Dataset, Supervision]:
        request = training.request
        benchmark, dataset, manifest = self._open(request)
        fold = dataset.folds[training.jobs[0].fold]
        seen = Supervision.of(benchmark, fold, request.labels == "training", request.validated)
        for job in training.jobs:
            same_training = seen.hashed_with(manifest.training[job.fold]) == request.training[job.fold]
            if not same_training or job_id(request, manifest, job.fold, job.seed, job.swept) != job.id:
                files = [request.data, *(each.path for each in request.extras.values())]
                raise changed_since_planned(" or ".join(filter(None, files)))
        return benchmark, dataset, seen

    def _open(self, request: Request) -> tuple[Benchmark, Dataset, Manifest]:
        key = request.protocol, request.data, request.needs
        if not self._last or self._last[0] != key:
            benchmark = Benchmark(request.protocol, get_task(request.protocol.task), [Path(request.data)])
            dataset = benchmark.load(request.needs)
            self._last = key, benchmark, dataset, Manifest.of(dataset, benchmark.task)
        return self._last[1:]
