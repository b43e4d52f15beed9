"""Fills tables with rows: those that were asked for, the references, and quoted figures."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vsbench.errors import UserError, unknown
from vsbench.jobs.launch import run_missing
from vsbench.jobs.plan import Planner, Versions, assign
from vsbench.jobs.slots import slots
from vsbench.jobs.store import Request, Store
from vsbench.jobs.watching import Watcher
from vsbench.protocol import Protocol
from vsbench.registry import references
from vsbench.report.entries import Entry, entries, named, stored_requests
from vsbench.report.ranking import paired, rank
from vsbench.report.rows import Row, blank_row, human_row, measured_row
from vsbench.report.scoring import Scorer
from vsbench.report.tables import Sorter, Table, tell_apart
from vsbench.sources import Source


@dataclass
class Report:
    tables: list[Table]
    per_video: bool = False


def rows_for(store: Store, requests: Sequence[Request]) -> Report:
    """The rows of these requests alone, as `run` and `score` show them."""
    versions, (stored, _) = Versions(store), stored_requests(store)
    tables = Sorter(store, None, Watcher()).tables(requests)
    for table in tables:
        own = table.requests[0]
        beside = [r for r in stored if (r.protocol.identity, r.inputs) == (own.protocol.identity, own.inputs)]
        variants = {each.name for each in entries(beside, table.protocol, versions) if each.variant}
        asked = entries(table.requests, table.protocol, versions)
        table.rows = rank(
            [_row(table, replace(each, variant=each.name in variants)) for each in asked], table.task
        )
    tell_apart(tables)
    return Report(tables)


def leaderboard(
    store: Store,
    names: Sequence[str],
    protocols: Sequence[Protocol],
    data: Path | None,
    watcher: Watcher,
    published: bool = False,
) -> Report:
    requests, problems = stored_requests(store)
    for line in problems:
        watcher.say(line)
    tables, versions = _tables(store, requests, protocols, data, watcher), Versions(store)
    listing = [(table, entries(table.requests, table.protocol, versions)) for table in tables]
    _check_names(names, listing)
    for table, stored in listing:
        table.rows = _rows(table, stored, names, versions)
        if len(set(names)) == len(names) == 2:
            _pair(table, first={each.name for each in named(names[0], stored, table.protocol)} | {names[0]})
        quoted = table.task.published(table.protocol) if published else []
        table.rows = rank(table.rows + [Row(**each, kind="quoted") for each in quoted], table.task)
    tables = [table for table in tables if table.rows]
    tell_apart(tables)
    return Report(tables)


def _tables(
    store: Store,
    requests: Sequence[Request],
    protocols: Sequence[Protocol],
    data: Path | None,
    watcher: Watcher,
) -> list[Table]:
    if not requests and not protocols:
        raise UserError(
            f"Nothing has been run in {store.root}. Try `vsbench run`, or name a folder with --runs."
        )
    under = {each.identity: (each, _under(each, requests, watcher)) for each in protocols}
    if protocols:
        wanted = {id(request) for _, own in under.values() for request in own}
        requests = [request for request in requests if id(request) in wanted]
    tables = Sorter(store, data, watcher).tables(requests)
    for protocol, own in under.values():
        if not own:
            tables.append(Table.empty(Scorer(store, Source.find(protocol, data))))
    for table in tables:
        if table.protocol.identity in under:
            today = under[table.protocol.identity][0]
            table.protocol = table.protocol.model_copy(update={"settings": today.settings})
    return tables


def _check_names(names: Sequence[str], listing: Sequence[tuple[Table, list[Entry]]]) -> None:
    known = {"human", *(method.name for table, _ in listing for method in references(table.task.name))}
    known |= {name for _, stored in listing for each in stored for name in (each.request.method, each.name)}
    for name in set(names) - known:
        if not any(named(name, stored, table.protocol) for table, stored in listing):
            raise unknown("row", name, known)


def _pair(table: Table, first: Collection[str]) -> None:
    if len(table.rows) == 2:
        ours, theirs = sorted(table.rows, key=lambda row: row.name not in first)
        table.paired_rows = ours.name, theirs.name
        table.pairs = [each for metric in table.task.metrics if (each := paired(ours, theirs, metric))]
    elif len(table.rows) > 2:
        example = max(table.rows, key=lambda row: bool(row.settings)).name
        table.notes.append(f"For a paired test, name two rows with their settings, as in '{example}'.")


def _under(protocol: Protocol, requests: Sequence[Request], watcher: Watcher) -> list[Request]:
    """The requests made under this protocol as it is now. Without --splits, every split file's count."""

    def matches(other: Protocol) -> bool:
        splits = (
            {"folds": other.folds, "splits": other.splits} if other.splits and not protocol.splits else {}
        )
        return protocol.model_copy(update=splits).identity == other.identity

    named = [r for r in requests if (r.protocol.name, r.protocol.splits) == (protocol.name, protocol.splits)]
    current = [request for request in requests if matches(request.protocol)]
    if left := {request.name for request in named} - {request.name for request in current}:
        watcher.say(f"Left out, as run under another version of {protocol.name}: {', '.join(sorted(left))}.")
    return current


def _row(table: Table, entry: Entry) -> Row:
    if table.scorer:
        row = measured_row(entry, table.scorer)
    else:
        row = blank_row(entry)
        row.notes.insert(0, "no figures: its data has changed or moved")
    if not entry.request.imported and row.method in {method.name for method in references(table.task.name)}:
        row.kind = "reference"
    return row


def _rows(table: Table, stored: Sequence[Entry], names: Sequence[str], versions: Versions) -> list[Row]:
    def wanted(among: Sequence[Entry]) -> list[Entry]:
        meant = {each.name for name in names for each in named(name, among, table.protocol)}
        return [each for each in among if not names or each.name in meant]

    if not (scorer := table.scorer):
        return [_row(table, entry) for entry in wanted(stored)]

    # References cover the folds that the other rows do, so that they can be compared.
    manifest = scorer.facts.manifest
    folds = sorted({fold for each in wanted(stored) for fold in each.folds} or range(len(manifest.tests)))
    have = {each.request.method for each in stored if each.is_default and not each.outdated}
    methods = [
        m for m in references(table.task.name) if m.name not in have and (not names or m.name in names)
    ]
    planner = Planner(table.protocol, scorer.source.path, manifest, folds=folds)
    unasked = planner.plan(assign(methods, table.protocol, {}), versions)
    lacking = [request for request in unasked if not scorer.can_score(request)]
    run_missing(scorer.store, lacking, slots(1, (), "cpu", 1), "cpu", Watcher())
    rows = [
        _row(table, each) for each in wanted(entries([*table.requests, *unasked], table.protocol, versions))
    ]
    human = human_row(scorer, folds) if not names or "human" in names else None
    return [*rows, human] if human else rows
