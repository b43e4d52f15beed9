"""Sorts stored requests into groups. Results on different data, features or splits never share one."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

from vsbench.api.protocol import Protocol
from vsbench.core.benchmark import Benchmark
from vsbench.io.errors import UserError, warn
from vsbench.io.files import digest
from vsbench.leaderboard.entries import stored_requests
from vsbench.leaderboard.groups import Group
from vsbench.leaderboard.scorer import Scorer
from vsbench.store.folder import Store
from vsbench.store.requests import Request


def stored_groups(
    store: Store, protocols: Sequence[Protocol], data: Path | None, everything: bool = False
) -> list[Group]:
    """The groups of these protocols, or of all if none is given.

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
    groups = Grouper(store, data).groups(requests, everything)
    for protocol, own in under.values():
        if not own and not everything:
            groups.append(Group.empty(Scorer(store, Benchmark.find(protocol, data))))
    today = {each.identity: {"settings": each.settings} for each in protocols}
    return [replace(g, protocol=g.protocol.model_copy(update=today.get(g.protocol.identity))) for g in groups]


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
    """Finds each request's data and group. `data` replaces the recorded file wherever the videos match."""

    def __init__(self, store: Store, data: Path | None = None) -> None:
        self.store, self.data = store, data
        self._scorers: dict[tuple[str, str | None], Scorer | UserError] = {}

    def groups(self, requests: Sequence[Request], everything: bool = False) -> list[Group]:
        fitted = {each.protocol.identity for each in requests if self._fits(each)}
        if self.data and requests and not fitted:
            self._open(requests[-1].protocol, str(self.data))  # says why, if the file can't be read at all
            raise UserError(f"{self.data} doesn't hold the videos that the stored jobs scored. Check --data.")
        heads: dict[tuple[str, str], Group] = {}
        members: dict[tuple[str, str], list[Request]] = defaultdict(list)
        problems, left_out = [], set()
        for request in requests:
            data = self.data if request.protocol.identity in fitted else None
            if data and not self._fits(request):
                left_out.add(request.data)
                continue
            try:
                group = self._group_for(request, requests, data)
            except UserError as problem:
                problems.append(problem)
                group = self._unscored(request, str(problem))
            heads.setdefault(place := (request.protocol.identity, group.data), group)
            members[place].append(request)
        # The newest request says which settings are the protocol's.
        groups = [
            replace(heads[place], requests=own, protocol=own[-1].protocol) for place, own in members.items()
        ]
        if everything:
            return groups
        if requests and len(problems) == len(requests):
            raise problems[-1]
        if left_out:
            warn(f"Left out, as run on other videos than --data holds: {', '.join(sorted(left_out))}.")

        # A row that has lost its data is dropped if it has been run again since.
        key = attrgetter("protocol.identity", "data", "name")
        scored = {key(each) for group in groups if group.scorer for each in group.requests}
        left = ([each for each in g.requests if g.scorer or key(each) not in scored] for g in groups)
        return [replace(group, requests=own) for group, own in zip(groups, left, strict=True) if own]

    def _fits(self, request: Request) -> bool:
        with suppress(UserError):
            if self.data:
                return self._open(request.protocol, str(self.data)).manifest.outline == request.outline
        return False

    def _group_for(self, request: Request, others: Sequence[Request], data: Path | None) -> Group:
        scorer = self._open(request.protocol, str(data)) if data else self._remembered(request, others)
        group, manifest = Group.empty(scorer), scorer.manifest
        if request.holds_for(manifest.inputs, manifest.outline) and manifest.tests == request.tests:
            return group
        if not data or scorer.benchmark.path.resolve() == Path(request.data).resolve():
            why = "has changed since these jobs ran, or its videos are now identified differently"
            return self._unscored(request, f"{request.data} {why}. Run them again.")
        note = f"Trained on {request.data}, and scored against {scorer.benchmark.path}, which differs."
        data_hash = digest([request.inputs, group.data])[:12]
        return replace(group, features=request.features, data=data_hash, notes=[*group.notes, note])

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
    def _unscored(request: Request, why: str) -> Group:
        data = request.inputs[:12]
        return Group(request.protocol, request.features, request.synthetic, data, None, notes=[why])
