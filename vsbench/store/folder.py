"""Where each thing lies in a runs folder."""

import json
import os
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from vsbench.io.errors import DamagedFile
from vsbench.io.files import check_format, digest, write_atomically
from vsbench.store.predicted import PredictedItems
from vsbench.store.records import Record
from vsbench.store.requests import FORMAT, Job, Request
from vsbench.store.results import Result, read_result, write_result

_JOB_FOLDERS = ("jobs", "weights", "logs", "failures", "slurm", "tensorboard", "outputs")
_JOB_ID = re.compile(r"(?:^|\.)([0-9a-f]{24})(?:\.[a-z5]+)?$")


@dataclass(frozen=True)
class Store:
    root: Path

    @classmethod
    def at(cls, folder: str | Path) -> "Store":
        return cls(Path(folder).expanduser().absolute())

    @property
    def cache(self) -> Path:
        return self.root / "cache"

    def job_path(self, job: Job) -> Path:
        return self.root / "jobs" / f"{job.id}.h5"

    def log_path(self, job: Job) -> Path:
        return self.root / "logs" / f"{job.id}.log"

    def weights_path(self, job: Job) -> Path:
        return self.root / "weights" / f"{job.id}.safetensors"

    def failure_path(self, job: Job) -> Path:
        return self.root / "failures" / f"{job.id}.txt"

    def output_path(self, job: Job) -> Path:
        """The folder that an outside program writes into."""
        return self.root / "outputs" / job.id

    def ticket_path(self, job: Job) -> Path:
        """Holds the job's number in SLURM's queue."""
        return self.root / "slurm" / f"{job.id}.ticket"

    def events_path(self, request: Request, *jobs: Job) -> Path:
        """TensorBoard shows this folder's name beside the job's curves."""
        name = re.sub(
            r"[^\w=,.-]+", "_", f"{request.protocol.name} {request.describe(*jobs)}", flags=re.ASCII
        )
        return self.root / "tensorboard" / f"{name[:200]}.{jobs[0].id}"

    def job_files(self) -> dict[str, dict[str, str]]:
        """For each job's id, its file in each of the folders above. One listing serves any number of rows."""
        found: dict[str, dict[str, str]] = defaultdict(dict)
        for folder in _JOB_FOLDERS:
            with suppress(FileNotFoundError, NotADirectoryError):
                for each in os.scandir(self.root / folder):
                    if not each.name.startswith(".") and (named := re.search(_JOB_ID, each.name)):
                        found[named[1]][folder] = each.path
        return found

    def stage_path(self, key: object) -> Path:
        return self.root / "stages" / f"{digest(key)}.safetensors"

    def predicted(self, request: Request, job: Job) -> PredictedItems:
        """For a method that doesn't train. The fold and the protocol play no part."""
        seed, settings = job.seed * (not request.deterministic), request.settings_of(job)
        key = [
            request.method,
            request.source,
            list(request.files.values()),
            seed,
            request.precision,
            settings,
        ]
        return PredictedItems(self.root / "predicted" / digest([*key, list(request.extras)]))

    def add(self, *requests: Request) -> None:
        for request in requests:
            same = request.model_dump(
                exclude={"time", "training", "origin", "script", "read_from"}, by_alias=True
            )
            content = request.model_dump_json(exclude={"training"}, by_alias=True)
            write_atomically(self.root / "requests" / f"{digest(same)}.json", content)

    def requests(self) -> tuple[list[Request], list[str]]:
        """Every request, oldest first, and a line for each that is damaged."""
        found, damaged = [], []
        for path in sorted((self.root / "requests").glob("[!.]*.json")):
            try:
                content = json.loads(path.read_bytes())
                check_format(path, content["format"], FORMAT)
                found.append(Request.model_validate(content | {"file": path}))
            except (ValueError, LookupError, TypeError, ValidationError):
                damaged.append(f"{path} is damaged, and was left out. Repeat the command that made it.")
        return sorted(found, key=lambda request: request.time), damaged

    def record_of(self, request: Request) -> Record:
        return Record(self.root / "reads" / request.scope / request.source)

    def records(self, scope: str) -> dict[str, Record]:
        """The record of each version in this scope, by the version's name."""
        return {
            file.parent.name: Record(file.parent) for file in sorted(self.root.glob(f"reads/{scope}/*/[!.]*"))
        }

    def count_stored(self, request: Request) -> int:
        return sum(self.job_path(job).exists() for job in request.jobs)

    def write(self, job: Job, result: Result) -> None:
        write_result(self.job_path(job), result)

    def read(self, job: Job) -> Result:
        return read_result(self.job_path(job))

    def has(self, job: Job) -> bool:
        try:
            return bool(sum(1 for _ in self.read(job).predictions))
        except DamagedFile:
            return False
