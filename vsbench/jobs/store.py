"""The runs folder: one record for each request, and one HDF5 file for each finished job."""

import json
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any

import h5py
import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from vsbench.api import Rule
from vsbench.api.method import Seen
from vsbench.api.protocol import Protocol
from vsbench.api.task import Stream
from vsbench.io.errors import DamagedFile, user_errors
from vsbench.io.files import atomic_path, check_format, digest, write_atomically
from vsbench.jobs.scores import BLOCK, Scores

FORMAT = 1
REQUEST_FORMAT = 2
"""A request with streams or labels has this format, so that no older vsbench ranks it as a plain one."""
_JOB_FOLDERS = ("jobs", "weights", "logs", "failures", "slurm", "tensorboard")
_JOB_ID = re.compile(r"(?:^|\.)([0-9a-f]{24})(?:\.[a-z5]+)?$")


class Job(BaseModel, frozen=True):
    """One training of one method, with one choice of settings, on one fold with one seed."""

    model_config = ConfigDict(populate_by_name=True)

    id: str
    fold: int
    seed: int
    swept: float | None = Field(default=None, validation_alias="delta", serialization_alias="delta")
    """The job's value of the setting that the protocol sweeps, or None if nothing is swept."""


@dataclass(frozen=True)
class StreamFile(Stream):
    path: str
    version: str


class Request(BaseModel, frozen=True):
    """A record of what a user asked for: one method with its settings, under one protocol on one dataset."""

    format: int = FORMAT
    method: str
    source: str
    """A hash of all the code that decides the predictions, or of the predictions if they were imported."""
    plugin: str = ""
    """A hash of the part of that code that can be found without running it."""
    code: dict[str, str] = {}
    """The hash of each file of the code, by its path. Only workers need it, so it is not recorded."""
    files: dict[str, str] = {}
    """The path and hash of each file or folder that a setting names."""
    imported: bool = False
    read_from: list[str] = []
    """The files that imported predictions came from."""
    settings: dict[str, Any] = {}
    changed: str = ""
    """The settings that the row's name shows."""
    precision: str = "auto"
    rule: Rule = Rule()
    deterministic: bool = False
    streams: dict[str, StreamFile] = {}
    """The streams that the method got."""
    labels: Seen = "none"
    """The labels that its jobs saw. The protocol's choice of delta may see others."""
    validated: bool = False
    """Whether its jobs scored each checkpoint on their validation items."""
    labels_hash: str = ""
    """A hash of every fold's training and validation labels, as far as its jobs would see them."""
    protocol: Protocol
    data: str
    """The dataset's path. The next four fields are copied from its Manifest."""
    inputs: str
    outline: str
    features: str
    synthetic: bool
    tests: list[list[str]]
    """The keys of each fold's test items."""
    training: list[str] = []
    """For each fold, a hash of what the method trains on. Only launching needs it, so it is not recorded."""
    jobs: list[Job]
    time: float
    origin: dict[str, str] = {}
    """The --protocol and --splits that would ask for this again."""
    script: dict[str, str] | None = None
    """For a Method that is in no plugin, the hash of each file that defines it. A notebook has none."""
    record: Path | None = Field(default=None, exclude=True)
    """The file that this request was read from."""

    @property
    def name(self) -> str:
        streams = f"streams={','.join(self.streams)}" * bool(self.streams)
        return " ".join(filter(None, [self.method, self.changed, streams]))

    def describe(self, job: Job, *others: Job) -> str:
        """The name of a job, or of several that differ only in their fold."""
        folds = ",".join(str(each.fold) for each in (job, *others))
        swept = "" if job.swept is None else f" {self.protocol.sweep.setting} {job.swept}"
        return f"{self.name} fold {folds} seed {job.seed}{swept}"

    def settings_with(self, swept: float | None) -> dict[str, Any]:
        """All the settings of a job that has this swept value."""
        return self.settings | ({} if swept is None else {self.protocol.sweep.setting: swept})


@dataclass
class Result:
    """What a finished job stores. `stats` holds what the method reported at each checkpoint."""

    predictions: Sequence[Any]
    """For each test item, a (checkpoints, length) float32 array or a list of JSON values."""
    stats: list[dict[str, float]]
    curves: dict[str, list[dict[str, float]]] = field(default_factory=dict)
    seconds: float | None = None
    cost: dict[str, float] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Store:
    root: Path

    @classmethod
    def at(cls, folder: str | Path) -> "Store":
        return cls(Path(folder).expanduser().absolute())

    @property
    def folders(self) -> list[Path]:
        return [self.root / name for name in (*_JOB_FOLDERS, "requests", "stages")]

    def job_path(self, job: Job) -> Path:
        return self.root / "jobs" / f"{job.id}.h5"

    def log_path(self, job: Job) -> Path:
        return self.root / "logs" / f"{job.id}.log"

    def weights_path(self, job: Job) -> Path:
        return self.root / "weights" / f"{job.id}.safetensors"

    def failure_path(self, job: Job) -> Path:
        return self.root / "failures" / f"{job.id}.txt"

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

    def record(self, *requests: Request) -> None:
        for request in requests:
            if request.streams or request.labels != "none":
                request = request.model_copy(update={"format": REQUEST_FORMAT})
            name = digest(
                request.model_dump(
                    exclude={"time", "code", "training", "origin", "script", "read_from"}, by_alias=True
                )
            )
            content = request.model_dump_json(exclude={"code", "training"}, by_alias=True)
            write_atomically(self.root / "requests" / f"{name}.json", content)

    def requests(self) -> tuple[list[Request], list[str]]:
        """Every record, oldest first, and a line for each that is damaged."""
        found, damaged = [], []
        for path in sorted((self.root / "requests").glob("[!.]*.json")):
            try:
                content = json.loads(path.read_bytes())
                check_format(path, content["format"], REQUEST_FORMAT)
                found.append(Request.model_validate(content | {"record": path}))
            except (ValueError, LookupError, TypeError, ValidationError):
                damaged.append(f"{path} is damaged, and was left out. Repeat the command that made it.")
        return sorted(found, key=lambda request: request.time), damaged

    def imports(self, plugin: str) -> list[tuple[str, str]]:
        """The name and first hash of each file that this plugin's jobs loaded, beyond its known code."""
        found = []
        for path in sorted((self.root / "imports" / plugin).glob("[!.]*.json")):
            with user_errors(
                f"{path} is damaged. Restore it, or edit the plugin to train afresh", ValueError
            ):
                name, content = json.loads(path.read_bytes())
            found.append((name, content))
        return found

    def record_import(self, plugin: str, name: str, content: str) -> None:
        path = self.root / "imports" / plugin / f"{digest([name, content])}.json"
        write_atomically(path, json.dumps([name, content]))

    def write(self, job: Job, result: Result) -> None:
        about, path = dict(vars(result)), self.job_path(job)
        # HDF5 writes to a buffer, because it doesn't recover from a full disk.
        with user_errors(f"Can't write {path}", OSError), SpooledTemporaryFile(8 * BLOCK) as buffer:
            with h5py.File(buffer, "w") as file:
                file.attrs["format"] = FORMAT
                if isinstance(result.predictions[0], np.ndarray):
                    scores = Scores.of(about.pop("predictions"))
                    about["lengths"] = scores.lengths
                    shape = scores.checkpoints, sum(scores.lengths)
                    chunks = shape[0], min(shape[1], 1 + 2**12 // shape[0] * 4)
                    stored = file.create_dataset(
                        "scores", shape, scores[0].dtype, chunks=chunks, fletcher32=True
                    )
                    for start, columns, _ in scores.blocks():
                        stored[:, start : start + columns.shape[1]] = columns
                encoded = np.frombuffer(json.dumps(about).encode(), np.uint8)
                file.create_dataset("about", data=encoded, fletcher32=True)
            buffer.seek(0)
            with atomic_path(path) as temporary, temporary.open("wb") as target:
                shutil.copyfileobj(buffer, target)

    def read(self, job: Job) -> Result:
        """A large job's scores are read, and so checked, only as they are used."""
        path = self.job_path(job)

        def columns(start: int, stop: int) -> Any:
            with _open_job(path) as file:
                return file["scores"][:, start:stop]

        with _open_job(path) as file:
            check_format(path, file.attrs["format"], FORMAT)
            about = json.loads(file["about"][()].tobytes())
            if "lengths" in about:
                about["predictions"] = Scores(
                    len(file["scores"]), about.pop("lengths"), columns
                ).held_if_small()
        return Result(**about)

    def has(self, job: Job) -> bool:
        try:
            return bool(sum(1 for _ in self.read(job).predictions))
        except DamagedFile:
            return False


@contextmanager
def _open_job(path: Path) -> Iterator[h5py.File]:
    try:
        with h5py.File(path, locking=False) as file:
            yield file
    except (OSError, KeyError, ValueError, RuntimeError) as error:
        raise DamagedFile(f"{path} is truncated or damaged.") from error
