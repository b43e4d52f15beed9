"""Sorts the store's requests into tables. Different data, features or splits never share one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from vsbench.errors import UserError
from vsbench.files import digest
from vsbench.jobs.store import Request, Store
from vsbench.protocol import Protocol
from vsbench.registry import get_task
from vsbench.report.rows import Row, is_current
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

    @property
    def task(self) -> Task:
        return get_task(self.protocol.task)

    @property
    def title(self) -> str:
        splits = f" with the splits of {self.protocol.splits}" if self.protocol.splits else ""
        return (
            f"{self.protocol.name}{splits}, on {self.features}{', SYNTHETIC data' if self.synthetic else ''}"
        )

    @classmethod
    def empty(cls, scorer: Scorer) -> "Table":
        facts, manifest = scorer.facts, scorer.facts.manifest
        data = digest([manifest.inputs, facts.labels])[:12]
        return cls(
            scorer.source.protocol, manifest.features, manifest.synthetic, data, scorer, notes=[*facts.notes]
        )


def merged(requests: Sequence[Request]) -> list[Request]:
    """One request for each row, from those of one table, oldest first.

    The current code's requests replace older code's. Those made by the same code add their jobs together.
    """
    rows: dict[str, list[Request]] = defaultdict(list)
    for request in requests:
        rows[digest([request.method, request.changed, request.precision])].append(request)
    kept = []
    for asked in rows.values():
        newest = max(asked, key=lambda request: (is_current(request), request.time))
        alike = [each for each in asked if (each.source, each.settings) == (newest.source, newest.settings)]
        jobs = {(job.fold, job.seed, job.delta): job for request in alike for job in request.jobs}
        kept.append(newest.model_copy(update={"jobs": list(jobs.values())}))
    return kept


class Sorter:
    """`data`, if given, is scored against in place of the files that the requests remember."""

    def __init__(self, store: Store, data: Path | None) -> None:
        self.store, self.data = store, data
        self._scorers: dict[tuple[str, str | None], Scorer | UserError] = {}

    def tables(self, requests: Sequence[Request]) -> list[Table]:
        tables: dict[tuple[str, str], Table] = {}
        problems = []
        for request in requests:
            try:
                table = self._table_for(request, requests)
            except UserError as problem:
                problems.append(problem)
                if self.data:
                    continue  # it is another dataset's
                table = self._unscored(request, str(problem))
            tables.setdefault((request.protocol.identity, table.data), table).requests.append(request)
        if requests and len(problems) == len(requests):
            raise problems[-1]

        fresh = {
            (r.protocol.identity, r.data, r.name) for t in tables.values() if t.scorer for r in t.requests
        }
        for table in tables.values():
            asked = [
                r
                for r in table.requests
                if table.scorer or (r.protocol.identity, r.data, r.name) not in fresh
            ]
            table.requests = merged(asked)
        return [table for table in tables.values() if table.requests]

    def _table_for(self, request: Request, others: Sequence[Request]) -> Table:
        if self.data:
            scorer = self._open(request.protocol, str(self.data))
            if scorer.facts.manifest.outline != request.outline:
                raise UserError(
                    f"{self.data} doesn't hold the videos that the stored jobs scored. Check --data."
                )
        else:
            scorer = self._remembered(request, others)
        table, manifest = Table.empty(scorer), scorer.facts.manifest
        if manifest.inputs == request.inputs and manifest.tests == request.tests:
            return table
        if not self.data or scorer.source.path.resolve() == Path(request.data).resolve():
            return self._unscored(
                request, f"{request.data} has changed since these jobs ran. Run them again."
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
