"""Fills tables with rows: those that were asked for, the references, and quoted figures."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from vsbench.errors import UserError, unknown
from vsbench.jobs.launch import run_missing
from vsbench.jobs.plan import Planner, assign
from vsbench.jobs.slots import slots
from vsbench.jobs.store import Request, Store
from vsbench.jobs.watching import Watcher
from vsbench.protocol import Protocol
from vsbench.registry import references
from vsbench.report.ranking import Paired, paired, rank
from vsbench.report.rows import Row, blank_row, human_row, is_current, measured_row
from vsbench.report.scoring import Scorer
from vsbench.report.tables import Sorter, Table
from vsbench.sources import Source


@dataclass
class Report:
    tables: list[Table]
    pairs: list[tuple[Table, list[Paired]]] = field(default_factory=list)
    """For each table that holds just the two rows that were named, the first's figures minus the second's."""
    names: Sequence[str] = ()
    per_video: bool = False


def rows_for(store: Store, requests: Sequence[Request]) -> Report:
    """The rows of these requests alone, as `run` and `score` show them."""
    tables = Sorter(store, None).tables(requests)
    for table in tables:
        table.rows = rank([_row(table, request) for request in table.requests], table.task)
    return Report(tables)


def leaderboard(
    store: Store,
    names: Sequence[str],
    protocol: Protocol | None,
    data: Path | None,
    watcher: Watcher,
    published: bool = False,
) -> Report:
    requests, damaged = store.requests()
    for line in damaged:
        watcher.say(line)
    if protocol:
        requests = _under(protocol, requests, watcher)
    tables = Sorter(store, data).tables(requests)
    if not tables and not protocol:
        raise UserError(
            f"Nothing has been run in {store.root}. Try `vsbench run`, or name a folder with --runs."
        )
    if not tables and protocol:
        tables = [Table.empty(Scorer(store, Source.find(protocol, data)))]

    known = {"human", *(method.name for table in tables for method in references(table.task.name))}
    known |= {name for request in requests for name in (request.method, request.name)}
    for name in set(names) - known:
        raise unknown("row", name, known)
    report = Report(tables, names=names)
    for table in tables:
        rows = _rows(table, names)
        if len(names) == len(rows) == 2 and names[0] != names[1]:
            first, second = sorted(rows, key=lambda row: names[0] not in (row.method, row.name))
            report.pairs.append(
                (table, [p for metric in table.task.metrics if (p := paired(first, second, metric))])
            )
        elif len(names) == 2 and len(rows) > 2:
            table.notes.append(
                f"For a paired test, name two rows with their settings, as in '{rows[0].name}'."
            )
        quoted = table.task.published(table.protocol) if published else []
        rows += [Row(**each, kind="quoted") for each in quoted]
        table.rows = rank(rows, table.task)
    report.tables = [table for table in tables if table.rows]
    return report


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


def _row(table: Table, request: Request) -> Row:
    if table.scorer:
        row = measured_row(request, table.scorer)
    else:
        row = blank_row(request)
        row.notes.insert(0, "no figures: its data has changed or moved")
    if not request.imported and request.method in {method.name for method in references(table.task.name)}:
        row.kind = "reference"
    return row


def _rows(table: Table, names: Sequence[str]) -> list[Row]:
    def wanted(*own: str) -> bool:
        return not names or any(name in names for name in own)

    asked = [request for request in table.requests if wanted(request.method, request.name)]
    if not (scorer := table.scorer):
        return [_row(table, request) for request in asked]

    # References cover the folds that the other rows do, so that they can be compared.
    manifest = scorer.facts.manifest
    folds = sorted({job.fold for request in asked for job in request.jobs} or range(len(manifest.tests)))
    methods = [method for method in references(table.task.name) if wanted(method.name)]
    unasked = Planner(table.protocol, scorer.source.path, manifest, folds=folds).plan(
        assign(methods, table.protocol, {})
    )
    have = {request.name for request in asked if is_current(request)}
    unasked = [request for request in unasked if request.name not in have]
    run_missing(scorer.store, unasked, slots(1, (), "cpu", 1), "cpu", Watcher())
    replaced = {request.name for request in unasked}
    rows = [_row(table, request) for request in [*(r for r in asked if r.name not in replaced), *unasked]]
    return rows + list(filter(None, [human_row(scorer, folds) if wanted("human") else None]))
