"""What a user asked for, as the runs folder keeps it."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from vsbench.api.method import INPUTS, Rule, Seen
from vsbench.api.protocol import Protocol
from vsbench.api.task import Stream
from vsbench.core.benchmark import Needs

FORMAT = 3


class Job(BaseModel, frozen=True):
    """One training of one method, with one choice of settings, on one fold with one seed."""

    id: str
    fold: int
    seed: int
    swept: dict[str, Any] = {}
    """The job's values of the settings that its row chooses among."""

    @model_validator(mode="before")
    @classmethod
    def _upgraded(cls, stored: dict[str, Any]) -> dict[str, Any]:
        """Formats 1 and 2 could sweep only delta."""
        return stored if stored.get("delta") is None else stored | {"swept": {"delta": stored["delta"]}}

    def __hash__(self) -> int:
        return hash((self.id, self.fold, self.seed))

    @property
    def choice(self) -> str:
        """Its swept values as text, such as "lr=0.001 layers=3"."""
        return " ".join(f"{name}={value}" for name, value in self.swept.items())


@dataclass(frozen=True)
class StreamFile(Stream):
    path: str


@dataclass(frozen=True)
class InputFile:
    checksum: str
    path: str = ""
    """The query has none, and nor has the input of an imported row."""


@dataclass(frozen=True)
class Program:
    """An outside program that makes a row's predictions."""

    words: tuple[str, ...]
    """Its command, in which {data}, {out} and the like are still to be filled in."""
    folder: str
    """Where it runs."""

    @property
    def takes_seed(self) -> bool:
        return any("{seed}" in each for each in self.words)


class Request(BaseModel, frozen=True):
    """One method with its settings, under one protocol on one dataset."""

    format: int = FORMAT
    method: str
    source: str
    """The version of the method that makes the predictions, or a hash of them if they were imported."""
    scope: str = ""
    """With `source`, it names the record of what the jobs read. Formats 1 and 2 have no record."""
    has_file: bool = True
    """False for a Method whose code is in no file, such as a notebook's."""
    files: dict[str, str] = {}
    """The path and hash of each file or folder that a setting names, or of a program's code."""
    imported: bool = False
    program: Program | None = None
    read_from: list[str] = []
    """The files that imported predictions came from."""
    settings: dict[str, Any] = {}
    """One that the user sweeps has its values as one text, and one that the protocol sweeps is absent."""
    changed: str = ""
    """The settings that the row's name shows."""
    precision: str = "auto"
    rule: Rule = Rule()
    deterministic: bool = False
    streams: dict[str, StreamFile] = {}
    """The streams that the method got."""
    raw_inputs: dict[str, InputFile] = {}
    """Those of the captions, frames and query that it got."""
    trains: bool = True
    labels: Seen = "none"
    """The labels that its jobs saw. The choice among them may see others."""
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
    any_features: bool = False
    """Whether it was made on incomplete data. It then stays in the table when the rest of the data comes."""
    training: list[str] = []
    """For each fold, a hash of what the method trains on. Only launching needs it, so it is not recorded."""
    jobs: list[Job]
    time: float
    origin: dict[str, str] = {}
    """The --protocol and --splits that would ask for this again."""
    script: Annotated[list[str], BeforeValidator(list)] | None = None
    """For a Method that is in no plugin, the script that ran it. A notebook has none."""
    file: Path | None = Field(default=None, exclude=True)
    """The file that this request was read from."""

    @property
    def name(self) -> str:
        streams = f"streams={','.join(self.streams)}" * bool(self.streams)
        inputs = f"inputs={','.join(self.raw_inputs)}" * bool(self.raw_inputs)
        return " ".join(filter(None, [self.method, self.changed, streams, inputs]))

    @property
    def version(self) -> tuple[str, ...]:
        """Requests for one row add their jobs together only if this is equal."""
        return self.source, self.labels_hash, *self.files.values()

    def holds_for(self, inputs: str, outline: str) -> bool:
        """Whether its jobs belong with the dataset that has these hashes."""
        return self.inputs == inputs or (self.any_features and self.outline == outline)

    @property
    def applied_rule(self) -> Rule:
        """With no validation labels to choose by, the last checkpoint counts."""
        return Rule() if self.rule.kind == "validation" and not self.validated else self.rule

    @property
    def extras(self) -> dict[tuple[str, str], StreamFile | InputFile]:
        """Its streams and raw inputs, each under its kind and name."""
        streams = {("streams", name): each for name, each in self.streams.items()}
        return {**streams, **{("inputs", name): each for name, each in self.raw_inputs.items()}}

    @property
    def needs(self) -> Needs:
        return Needs(
            {name: Path(each.path) for name, each in self.streams.items()},
            {name: Path(each.path) if each.path else None for name, each in self.raw_inputs.items()},
            self.trains,
            self.labels == "training",
        )

    @property
    def extra_options(self) -> list[tuple[str, str]]:
        """Those of `vsbench run` that give it its streams and raw inputs, or its program."""
        if self.program:
            return [("--command", shlex.join(self.program.words)), ("--workdir", self.program.folder)]
        streams = [("--stream", f"{name}={each.path}") for name, each in self.streams.items()]
        return streams + [(INPUTS[name], each.path) for name, each in self.raw_inputs.items() if each.path]

    @property
    def paths(self) -> list[Path]:
        """The user's files that it names."""
        named = [self.data, *self.read_from, *self.files, *self.origin.values(), *(self.script or ())]
        return [Path(each) for each in (*named, *(extra.path for extra in self.extras.values())) if each]

    def describe(self, job: Job, *others: Job) -> str:
        """The name of a job, or of several that differ only in their fold."""
        folds = ",".join(str(each.fold) for each in (job, *others))
        return f"{self.name} fold {folds} seed {job.seed} {job.choice}".strip()

    def settings_of(self, job: Job) -> dict[str, Any]:
        return self.settings | job.swept

    @property
    def chosen_settings(self) -> dict[str, list[Any]]:
        """Those that `--choose` chooses, each with its values."""
        names = [name for name in self.jobs[0].swept if name in self.settings]
        return {
            name: list({str(job.swept[name]): job.swept[name] for job in self.jobs}.values())
            for name in names
        }

    @property
    def choice_rule(self) -> str:
        """The name of the rule that chooses among its jobs. With nothing swept, that is "fixed"."""
        if not self.jobs[0].swept:
            return "fixed"
        return "validation" if self.protocol.delta.is_fixed else self.protocol.delta.rule
