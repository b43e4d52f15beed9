"""Carries a request out: checks the data, plans the jobs, and runs, submits or lists the missing ones."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vsbench.context import check_hardware
from vsbench.errors import UserError
from vsbench.files import listed
from vsbench.jobs import slurm
from vsbench.jobs.launch import missing_jobs, run_missing
from vsbench.jobs.plan import Manifest, Planner, Versions, assign
from vsbench.jobs.slots import slots
from vsbench.jobs.store import Job, Request, Store
from vsbench.jobs.watching import Lines, Watcher
from vsbench.registry import get_method
from vsbench.sources import Location, Source, as_path, open_protocol


@dataclass
class Run:
    """What `vsbench run` was asked for."""

    methods: Sequence[str]
    protocols: Location | Sequence[Location]
    data: Location | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    seeds: int | None = None
    folds: Sequence[int] | None = None
    splits: Location | None = None
    runs: Location = "runs"
    download: bool = False
    device: str = "auto"
    precision: str = "auto"
    jobs: int | None = None
    gpus: Sequence[int] = ()
    watcher: Watcher = field(default_factory=Lines)
    _planned_under: dict[str, Location] = field(default_factory=dict, init=False)

    @property
    def store(self) -> Store:
        return Store.at(self.runs)

    def plan(self) -> list[Request]:
        """Refuses every mistake that can be seen before training, in the labels too."""
        check_hardware(self.device, self.precision)
        versions = Versions(self.store)
        return [request for each in listed(self.protocols) for request in self._plan(each, versions)]

    def _plan(self, location: Location, versions: Versions) -> list[Request]:
        protocol = open_protocol(location, self.splits)
        path = Path(location).expanduser()
        self._planned_under[protocol.model_dump_json()] = path.absolute() if path.is_file() else location
        points = assign([get_method(name) for name in self.methods], protocol, self.settings)
        data = self.data
        if self.download:
            from vsbench.data.fetch import fetch

            data = fetch(protocol.dataset, self.watcher.say, as_path(data))
        source = Source.find(protocol, data)
        manifest = Manifest.of(source.task.load(protocol, source.path), protocol)
        requests = Planner(protocol, source.path, manifest, self.seeds, self.folds, self.precision).plan(
            points, versions
        )
        source.task.judge(protocol, source.path)
        return requests

    def execute(self, requests: Sequence[Request], only: str | None = None) -> int:
        """Run the missing jobs here, or the one with the id `only`. Returns how many failed."""
        if only and not any(job.id == only for request in requests for job in request.jobs):
            raise UserError(
                f"This command has no job {only}: the data or the plugin changed. List the jobs again."
            )
        asked = 1 if only else len({job.id for request in requests for job in request.jobs})
        environments = slots(self.jobs, self.gpus, self.device, asked)
        if self.device == "cuda":
            from vsbench.compute import require_cuda

            require_cuda()
        self._record(requests)
        wanted = [
            r.model_copy(update={"jobs": [j for j in r.jobs if only in (None, j.id)]}) for r in requests
        ]
        device = "cuda" if self.gpus else self.device
        return run_missing(self.store, wanted, environments, device, self.watcher)

    def commands(self, requests: Sequence[Request]) -> list[list[str]]:
        """One command for each missing job."""
        return [
            self._command(request, job) for request, job in missing_jobs(self.store, requests, self.watcher)
        ]

    def submit(self, requests: Sequence[Request], options: Mapping[str, Any]) -> int:
        slurm.check_options(options)
        self._record(requests)
        jobs = {job.id: (job, r.describe(job), self._command(r, job)) for r in requests for job in r.jobs}
        return slurm.submit(self.store, list(jobs.values()), options, self.watcher)

    def _record(self, requests: Sequence[Request]) -> None:
        for request in requests:
            self.store.record(request)

    def _command(self, request: Request, job: Job) -> list[str]:
        """It names the whole request, so that the row stays incomplete until all of its jobs are there."""
        options = {
            "protocol": self._planned_under[request.protocol.model_dump_json()],
            "data": request.data,
            "runs": self.store.root,
            "splits": as_path(self.splits),
            "seeds": self.seeds,
            "folds": None if self.folds is None else ",".join(map(str, self.folds)),
            "device": None if self.device == "auto" else self.device,
            "precision": None if self.precision == "auto" else self.precision,
            "job": job.id,
        }
        pairs = [(name, value) for name, value in options.items() if value is not None]
        pairs += [
            ("set", f"{name}={request.settings[name]}") for name in self.settings if name in request.settings
        ]
        words = [word for name, value in pairs for word in (f"--{name}", str(value))]
        return [sys.executable, "-P", "-m", "vsbench", "run", request.method, *words]
