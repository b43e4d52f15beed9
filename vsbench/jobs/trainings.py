"""Groups jobs that one call of `fit` can serve, and finds those that are still to do."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from vsbench.core.registry import get_method
from vsbench.fitting.monitor import Monitor
from vsbench.store.folder import Store
from vsbench.store.kept_weights import has_weights
from vsbench.store.requests import Job, Request


class Options(BaseModel, frozen=True):
    """How to run jobs. Nothing here is part of a job's id."""

    runs: Path
    device: str
    command: list[str]
    keep_weights: bool = False
    tensorboard: bool = False

    @property
    def store(self) -> Store:
        return Store(self.runs)


class Training(BaseModel, frozen=True):
    """Jobs that differ only in their test items. There are several where folds share a training set."""

    request: Request
    jobs: list[Job]
    options: Options
    chosen_settings: dict[str, list[Any]] = {}
    """Those of its whole request, whose other jobs are left out of `request`."""

    @property
    def name(self) -> str:
        return self.request.describe(*self.jobs)

    @property
    def keeps_weights(self) -> bool:
        return (
            self.options.keep_weights
            and not self.request.program
            and get_method(self.request.method).load is not None
        )

    def remaining(self) -> "Training | None":
        """The same training with only the jobs that the store lacks, or None if it has them all."""
        store = self.options.store
        jobs = [
            job
            for job in self.jobs
            if not (has_weights(store, job) if self.keeps_weights else store.has(job))
        ]
        return self.model_copy(update={"jobs": jobs}) if jobs else None


def trainings_of(requests: Sequence[Request], options: Options) -> list[Training]:
    """Each job once, though several requests, or all the seeds of a deterministic method, ask for it."""
    found: dict[object, Training] = {}
    seen = set()
    for number, request in enumerate(requests):
        brief, chosen = request.model_copy(update={"jobs": []}), request.chosen_settings
        for job in request.jobs:
            if job.id not in seen:
                seen.add(job.id)
                key = number, job.choice, job.seed, job.id if request.program else request.training[job.fold]
                training = Training(request=brief, jobs=[], options=options, chosen_settings=chosen)
                found.setdefault(key, training).jobs.append(job)
    return list(found.values())


def missing(trainings: Sequence[Training], monitor: Monitor) -> list[Training]:
    """What is left of these trainings. It says why a job that has a file must run again."""
    left = [rest for each in trainings if (rest := each.remaining())]
    unkept = 0
    for store, job in ((each.options.store, job) for each in left for job in each.jobs):
        if store.has(job):
            unkept += 1
        elif store.job_path(job).exists():
            monitor.say(f"{store.job_path(job)} is truncated or damaged, so that job will run again.")
    if unkept:
        monitor.say(f"Stored jobs that kept no weights will train again, and be replaced: {unkept}.")
    return left
