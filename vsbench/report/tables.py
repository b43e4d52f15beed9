"""Sorts the store's requests into tables. Different data, features or splits never share one."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from vsbench.errors import UserError
from vsbench.files import digest
from vsbench.jobs.store import Request, Store
from vsbench.jobs.watching import Watcher
from vsbench.protocol import Protocol
from vsbench.registry import get_task
from vsbench.report.ranking import Paired
from vsbench.report.rows import Row
from vsbench.report.scoring import Scorer
from vsbench.sources import Source
from vsbench.task import Task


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
    notes: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    difference: str = ""
    """What tells this table from others that would have the same title."""
    paired_rows: Sequence[str] = ()
    pairs: list[Paired] = field(default_factory=list)
    """If just two rows were named, the first's figures minus the second's."""

    @property
    def task(self) -> Task:
        return get_task(self.protocol.task)

    @property
    def title(self) -> str:
        splits = f" with the splits of {self.protocol.splits}" if self.protocol.splits else ""
        title = f"{self.protocol.name}{splits}, on {self.features}{', SYNTHETIC data' * self.synthetic}"
        return f"{title} ({self.difference})" if self.difference else title

    def name_of(self, key: str) -> str:
        return self.scorer.facts.names.get(key, key) if self.scorer else key

    def caption(self, key: str) -> str:
        return key if self.name_of(key) == key else f"{key}: {self.name_of(key)}"

    @classmethod
    def empty(cls, scorer: Scorer) -> "Table":
        facts, manifest = scorer.facts, scorer.facts.manifest
        data = digest([manifest.inputs, facts.labels])[:12]
        return cls(
            scorer.source.protocol, manifest.features, manifest.synthetic, data, scorer, notes=[*facts.notes]
        )


def tell_apart(tables: Sequence[Table]) -> None:
    """Where titles are alike, add what differs: parts of the protocol, or else the data's file or hash."""
    alike: dict[str, list[Table]] = defaultdict(list)
    for table in tables:
        alike[table.title].append(table)
    for group in alike.values():
        facts = [_facts(table) for table in group]
        shown: list[str] = []
        for name in facts[0]:
            if _kinds(facts, [*shown, name]) > _kinds(facts, shown) or (
                name not in ("file", "data") and _kinds(facts, [name]) > 1
            ):
                shown.append(name)
        for table, own in zip(group, facts, strict=True):
            table.difference = ", ".join(f"{name} {own[name]}" for name in shown)


def _facts(table: Table) -> dict[str, str]:
    protocol = table.protocol
    parts = protocol.model_dump(exclude={"description", "seeds", "settings", "data"})
    parts["delta"] = " ".join(map(str, [protocol.delta.rule, *protocol.delta.values]))
    parts["train_files"] = " ".join(Path(each).name for each in protocol.train_files) or "none"
    if isinstance(protocol.folds, list):
        parts["folds"] = f"{len(protocol.folds)} with hash {digest(parts['folds'])[:6]}"
    parts |= {"file": table.requests[-1].data if table.requests else "", "data": table.data}
    return {name: str(value) for name, value in parts.items()}


def _kinds(facts: Sequence[dict[str, str]], names: Sequence[str]) -> int:
    return len({tuple(each[name] for name in names) for each in facts})


class Sorter:
    """`data`, if given, takes the place of the remembered files under each protocol that it fits."""

    def __init__(self, store: Store, data: Path | None, watcher: Watcher) -> None:
        self.store, self.data, self.watcher = store, data, watcher
        self._scorers: dict[tuple[str, str | None], Scorer | UserError] = {}

    def tables(self, requests: Sequence[Request]) -> list[Table]:
        fitted = {each.protocol.identity for each in requests if self._fits(each)}
        if self.data and requests and not fitted:
            self._open(requests[-1].protocol, str(self.data))  # says why, if the file can't be read at all
            raise UserError(f"{self.data} doesn't hold the videos that the stored jobs scored. Check --data.")
        tables: dict[tuple[str, str], Table] = {}
        problems, left_out = [], set()
        for request in requests:
            data = self.data if request.protocol.identity in fitted else None
            if data and not self._fits(request):
                left_out.add(request.data)
                continue
            try:
                table = self._table_for(request, requests, data)
            except UserError as problem:
                problems.append(problem)
                table = self._unscored(request, str(problem))
            table = tables.setdefault((request.protocol.identity, table.data), table)
            table.requests.append(request)
            table.protocol = request.protocol  # the newest says which settings are the protocol's
        if requests and len(problems) == len(requests):
            raise problems[-1]
        if left_out:
            self.watcher.say(
                f"Left out, as run on other videos than --data holds: {', '.join(sorted(left_out))}."
            )

        fresh = {
            (r.protocol.identity, r.data, r.name) for t in tables.values() if t.scorer for r in t.requests
        }
        for table in tables.values():
            if not table.scorer:
                table.requests = [
                    r for r in table.requests if (r.protocol.identity, r.data, r.name) not in fresh
                ]
        return [table for table in tables.values() if table.requests]

    def _fits(self, request: Request) -> bool:
        with suppress(UserError):
            if self.data:
                return self._open(request.protocol, str(self.data)).facts.manifest.outline == request.outline
        return False

    def _table_for(self, request: Request, others: Sequence[Request], data: Path | None) -> Table:
        scorer = self._open(request.protocol, str(data)) if data else self._remembered(request, others)
        table, manifest = Table.empty(scorer), scorer.facts.manifest
        if manifest.inputs == request.inputs and manifest.tests == request.tests:
            return table
        if not data or scorer.source.path.resolve() == Path(request.data).resolve():
            return self._unscored(
                request,
                f"{request.data} has changed since these jobs ran, or its videos are now identified differently. "
                "Run them again.",
            )
        table.features, table.data = request.features, digest([request.inputs, table.data])[:12]
        table.notes.append(
            f"Trained on {request.data}, and scored against {scorer.source.path}, which differs."
        )
        return table

    def _remembered(self, request: Request, others: Sequence[Request]) -> Scorer:
        """The request's own file or, if that is gone, the same data from another request or the cache."""
        if Path(request.data).exists():
            return self._open(request.protocol, request.data)
        for path in [*dict.fromkeys(each.data for each in others if each.inputs == request.inputs), None]:
            try:
                scorer = self._open(request.protocol, path)
            except UserError:
                continue
            if scorer.facts.manifest.inputs == request.inputs:
                return scorer
        raise UserError(f"The data is no longer at {request.data}. Say where it is with --data.")

    def _open(self, protocol: Protocol, path: str | None) -> Scorer:
        key = protocol.model_dump_json(), path
        if key not in self._scorers:
            try:
                scorer = Scorer(self.store, Source.find(protocol, path))
                _ = scorer.facts
                self._scorers[key] = scorer
            except UserError as problem:
                self._scorers[key] = problem
        if isinstance(found := self._scorers[key], UserError):
            raise found
        return found

    @staticmethod
    def _unscored(request: Request, why: str) -> Table:
        return Table(
            request.protocol, request.features, request.synthetic, request.inputs[:12], None, notes=[why]
        )
