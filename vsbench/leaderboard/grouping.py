"""Groups stored requests into tables. Results on different data, features or splits never share one."""

from collections.abc import Sequence
from contextlib import suppress
from operator import attrgetter
from pathlib import Path

from vsbench.api.protocol import Protocol
from vsbench.core.benchmark import Benchmark
from vsbench.io.errors import UserError, warn
from vsbench.io.files import digest
from vsbench.leaderboard.entries import stored_requests
from vsbench.leaderboard.scorer import Scorer
from vsbench.leaderboard.tables import Table
from vsbench.store.folder import Store
from vsbench.store.requests import Request


def stored_tables(
    store: Store, protocols: Sequence[Protocol], data: Path | None, everything: bool = False
) -> list[Table]:
    """The tables of these protocols, or of all if none is given. They hold requests, and no rows yet.

    `everything` is for listing what is stored: it needs no data, and drops no request whose data is gone.
    """
    requests, problems = stored_requests(store)
    for line in problems:
        warn(line)
    if not requests and not protocols:
        raise UserError(
            f"Nothing has been run in {store.root}. Try `vsbench run`, or name a folder with --runs."
        )
    under = {each.identity: (each, _under(each, requests)) for each in protocols}
    if protocols:
        wanted = {id(request) for _, own in under.values() for request in own}
        requests = [request for request in requests if id(request) in wanted]
    tables = Grouper(store, data).tables(requests, everything)
    for protocol, own in under.values():
        if not own and not everything:
            tables.append(Table.empty(Scorer(store, Benchmark.find(protocol, data))))
    for table in tables:
        if table.protocol.identity in under:
            today = under[table.protocol.identity][0]
            table.protocol = table.protocol.model_copy(update={"settings": today.settings})
    return tables


def _under(protocol: Protocol, requests: Sequence[Request]) -> list[Request]:
    """The requests made under this protocol as it is now. Without --splits, those of any split file count."""

    def matches(other: Protocol) -> bool:
        borrow = other.splits and not protocol.splits
        splits = {"folds": other.folds, "splits": other.splits} if borrow else {}
        return protocol.model_copy(update=splits).identity == other.identity

    named = [r for r in requests if (r.protocol.name, r.protocol.splits) == (protocol.name, protocol.splits)]
    current = [request for request in requests if matches(request.protocol)]
    if left := {request.name for request in named} - {request.name for request in current}:
        warn(f"Left out, as run under another version of {protocol.name}: {', '.join(sorted(left))}.")
    return current


class Grouper:
    """Finds each request's data and table. `data` replaces the recorded file wherever the videos match."""

    def __init__(self, store: Store, data: Path | None = None) -> None:
        self.store, self.data = store, data
        self._scorers: dict[tuple[str, str | None], Scorer | UserError] = {}

    def tables(self, requests: Sequence[Request], everything: bool = False) -> list[Table]:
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
        if everything:
            return list(tables.values())
        if requests and len(problems) == len(requests):
            raise problems[-1]
        if left_out:
            warn(f"Left out, as run on other videos than --data holds: {', '.join(sorted(left_out))}.")

        # A row that has lost its data is dropped if it has been run again since.
        key = attrgetter("protocol.identity", "data", "name")
        scored = {key(each) for table in tables.values() if table.scorer for each in table.requests}
        for table in tables.values():
            if not table.scorer:
                table.requests = [each for each in table.requests if key(each) not in scored]
        return [table for table in tables.values() if table.requests]

    def _fits(self, request: Request) -> bool:
        with suppress(UserError):
            if self.data:
                return self._open(request.protocol, str(self.data)).manifest.outline == request.outline
        return False

    def _table_for(self, request: Request, others: Sequence[Request], data: Path | None) -> Table:
        scorer = self._open(request.protocol, str(data)) if data else self._remembered(request, others)
        table, manifest = Table.empty(scorer), scorer.manifest
        if manifest.inputs == request.inputs and manifest.tests == request.tests:
            return table
        if not data or scorer.benchmark.path.resolve() == Path(request.data).resolve():
            why = "has changed since these jobs ran, or its videos are now identified differently"
            return self._unscored(request, f"{request.data} {why}. Run them again.")
        table.features, table.data = request.features, digest([request.inputs, table.data])[:12]
        note = f"Trained on {request.data}, and scored against {scorer.benchmark.path}, which differs."
        table.notes.append(note)
        return table

    def _remembered(self, request: Request, others: Sequence[Request]) -> Scorer:
        """Open the request's file. If it is gone, look for the same data in other requests and the cache."""
        if Path(request.data).exists():
            return self._open(request.protocol, request.data)
        for path in [*dict.fromkeys(each.data for each in others if each.inputs == request.inputs), None]:
            try:
                scorer = self._open(request.protocol, path)
            except UserError:
                continue
            if scorer.manifest.inputs == request.inputs:
                return scorer
        raise UserError(f"The data is no longer at {request.data}. Say where it is with --data.")

    def _open(self, protocol: Protocol, path: str | None) -> Scorer:
        key = protocol.model_dump_json(), path
        if key not in self._scorers:
            try:
                scorer = Scorer(self.store, Benchmark.find(protocol, path))
                _ = scorer.info
                self._scorers[key] = scorer
            except UserError as problem:
                self._scorers[key] = problem
        if isinstance(found := self._scorers[key], UserError):
            raise found
        return found

    @staticmethod
    def _unscored(request: Request, why: str) -> Table:
        data = request.inputs[:12]
        return Table(request.protocol, request.features, request.synthetic, data, None, notes=[why])
