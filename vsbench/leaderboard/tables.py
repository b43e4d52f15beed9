"""A leaderboard is a list of tables. Each holds the rows of one protocol on one dataset."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from vsbench.api import Task
from vsbench.api.protocol import Protocol
from vsbench.core.registry import get_task, headings_of
from vsbench.io.files import digest
from vsbench.leaderboard.entries import Entry, entries
from vsbench.leaderboard.ranking import Paired
from vsbench.leaderboard.rows import Row
from vsbench.leaderboard.scorer import Scorer
from vsbench.planning.plan import outdated
from vsbench.planning.versions import CodeVersions
from vsbench.store.requests import Request


@dataclass
class Table:
    protocol: Protocol
    features: str
    synthetic: bool
    data: str
    """A hash of the inputs and labels."""
    scorer: Scorer | None
    """None where the data that the jobs were made from is gone or has changed."""
    requests: list[Request] = field(default_factory=list)
    references: list[Request] = field(default_factory=list)
    """The reference methods that nobody ran, planned on `folds`. They are never recorded in the store."""
    folds: Sequence[int] = ()
    notes: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    difference: str = ""
    """Added to the title if another table would otherwise have the same one."""
    paired_rows: Sequence[Row] = ()
    pairs: list[Paired] = field(default_factory=list)
    """If just two rows were named, the first's figures minus the second's."""

    @property
    def task(self) -> Task:
        return get_task(self.protocol.task)

    @property
    def metrics(self) -> dict[str, str]:
        """Every metric's heading by its name, with the task's main ones first."""
        return headings_of(self.task)

    @cached_property
    def categories(self) -> dict[str, set[str]]:
        """The keys of the test items in each category."""
        found = defaultdict(set)
        for key, category in self.scorer.info.categories.items() if self.scorer else ():
            found[category].add(key)
        return dict(found)

    def entries(self, versions: CodeVersions, requests: Sequence[Request] | None = None) -> list[Entry]:
        """Its rows before they are scored, or those of other `requests` on the same data."""
        requests = [*self.requests, *self.references] if requests is None else requests

        def why(request: Request) -> str:
            on_its_data = self.scorer and request.inputs == self.scorer.manifest.inputs
            return outdated(request, versions, self.scorer.manifests if self.scorer and on_its_data else None)

        return entries(requests, self.protocol, versions.store, why)

    def by_category(self, row: Row) -> Iterator[tuple[str, Row]]:
        """The row on each category that it tested, with its figures and a count of `videos`."""
        for category, keys in self.categories.items():
            if (part := row.on(keys)).scores.folds:
                part.summarise(self.task)
                part.figures["videos"] = len(part.scores.keys)
                yield category, part

    @property
    def title(self) -> str:
        splits = f" with the splits of {self.protocol.splits}" if self.protocol.splits else ""
        title = f"{self.protocol.name}{splits}, on {self.features}{', SYNTHETIC data' * self.synthetic}"
        return f"{title} ({self.difference})" if self.difference else title

    @property
    def trained_on_its_data(self) -> bool:
        """False if the data is gone, or if --data scores these jobs against other features than theirs."""
        inputs = self.scorer.manifest.inputs if self.scorer else None
        return all(each.inputs == inputs for each in [*self.requests, *self.references])

    def name_of(self, key: str) -> str:
        return self.scorer.info.names.get(key, key) if self.scorer else key

    def category_of(self, key: str) -> str:
        return self.scorer.info.categories.get(key, "") if self.scorer else ""

    def caption(self, key: str) -> str:
        return key if self.name_of(key) == key else f"{key}: {self.name_of(key)}"

    @classmethod
    def empty(cls, scorer: Scorer) -> "Table":
        info, manifest = scorer.info, scorer.manifest
        data = digest([manifest.inputs, info.labels])[:12]
        protocol, leaks = scorer.benchmark.protocol, [f"{each}." for each in manifest.leaks.values()][:1]
        return cls(protocol, manifest.features, manifest.synthetic, data, scorer, notes=[*info.notes, *leaks])


def files_read(tables: Sequence[Table]) -> list[Path]:
    """The user's files that these tables were made from."""
    data = [path for table in tables if table.scorer for path in table.scorer.benchmark.files]
    return data + [path for table in tables for request in table.requests for path in request.paths]


def tell_apart(tables: Sequence[Table]) -> None:
    """Where titles are alike, add what differs: parts of the protocol, or else the data's file or hash."""
    alike: dict[str, list[Table]] = defaultdict(list)
    for table in tables:
        alike[table.title].append(table)
    for group in (each for each in alike.values() if len(each) > 1):
        properties = [_properties(table) for table in group]
        shown: list[str] = []
        for name in properties[0]:
            if _kinds(properties, [*shown, name]) > _kinds(properties, shown) or (
                name not in ("file", "data") and _kinds(properties, [name]) > 1
            ):
                shown.append(name)
        for table, own in zip(group, properties, strict=True):
            table.difference = ", ".join(f"{name} {own[name]}" for name in shown)


def _properties(table: Table) -> dict[str, str]:
    protocol = table.protocol
    parts = protocol.model_dump(
        exclude={"description", "seeds", "settings", "data", "columns", "splits_beside"}
    )
    parts["validation"] = protocol.validation
    parts[protocol.sweep.setting] = " ".join(map(str, [protocol.sweep.rule, *protocol.sweep.values]))
    parts["train_files"] = " ".join(Path(each).name for each in protocol.train_files) or "none"
    if isinstance(protocol.folds, list):
        parts["folds"] = f"{len(protocol.folds)} with hash {digest(parts['folds'])[:6]}"
    parts |= {"file": table.requests[-1].data if table.requests else "", "data": table.data}
    return {name: str(value) for name, value in parts.items()}


def _kinds(properties: Sequence[dict[str, str]], names: Sequence[str]) -> int:
    return len({tuple(each[name] for name in names) for each in properties})


@dataclass
class Leaderboard:
    tables: list[Table]
    per_video: bool = False
    per_category: bool = False
    columns: Sequence[str] = ()
    """Metrics to show beside the main ones, even in the terminal."""
