"""Fills tables with rows: those that were asked for, the references, and quoted figures."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from vsbench.api.protocol import Protocol
from vsbench.core.registry import references
from vsbench.io.errors import unknown
from vsbench.leaderboard.entries import Entry, named, row_key, stored_requests
from vsbench.leaderboard.grouping import Grouper
from vsbench.leaderboard.ranking import pair_figures, paired, rank
from vsbench.leaderboard.rows import Row, blank_row, human_row, measured_row, quoted_row
from vsbench.leaderboard.tables import Leaderboard, Table, tell_apart
from vsbench.planning.grids import grid_points
from vsbench.planning.plan import Planner
from vsbench.planning.versions import CodeVersions
from vsbench.store.folder import Store
from vsbench.store.requests import Request


def leaderboard_of(store: Store, requests: Sequence[Request]) -> Leaderboard:
    """The rows of these requests alone, as `run` and `score` show them."""
    versions, (stored, _) = CodeVersions(store), stored_requests(store)
    tables = Grouper(store).tables(requests)
    for table in tables:
        own = table.requests[0]
        beside = [r for r in stored if (r.protocol.identity, r.inputs) == (own.protocol.identity, own.inputs)]
        known = {row_key(each.request): each for each in table.entries(versions, beside)}
        rows = []
        for each in table.entries(versions):
            whole = known.get(row_key(each.request), each)
            rows.append(_row(table, replace(each, variant=whole.variant, streams=whole.streams)))
        table.rows = rank(rows, table.task)
    tell_apart(tables)
    return Leaderboard(tables)


def plan_references(tables: Sequence[Table], names: Sequence[str], versions: CodeVersions) -> list[Request]:
    """Give each table its references, on the folds of its other rows. Returns those that lack a job."""
    listing = [(table, table.entries(versions)) for table in tables]
    _check_names(names, listing)
    missing = []
    for table, stored in listing:
        if scorer := table.scorer:
            manifest = scorer.manifest
            folds = {fold for each in _wanted(stored, names, table.protocol) for fold in each.folds}
            table.folds = sorted(folds or range(len(manifest.tests)))
            have = {each.request.method for each in stored if each.is_plain and not each.outdated}
            methods = [m for m in references(table.task.name) if not names or m.name in names]
            points = grid_points([m for m in methods if m.name not in have], table.protocol, {})
            origin = table.requests[-1].origin if table.requests else {}
            planner = Planner(scorer.manifests, table.protocol, folds=table.folds, origin=origin)
            table.references = planner.plan(points, versions)
            missing += [request for request in table.references if not scorer.can_score(request)]
    return missing


def build_leaderboard(
    tables: Sequence[Table], names: Sequence[str], versions: CodeVersions, published: bool
) -> Leaderboard:
    """Score and rank the rows called `names`, or all rows if there are no names."""
    for table in tables:
        found = table.entries(versions)
        table.rows = [_row(table, each) for each in _wanted(found, names, table.protocol)]
        if table.scorer and (not names or "human" in names):
            table.rows += filter(None, [human_row(table.scorer, table.folds)])
        measured, quoted = table.rows, table.task.published(table.protocol) if published else []
        table.rows = rank(measured + [quoted_row(**each) for each in quoted], table.task)
        if len(set(names)) == len(names) == 2:
            first = {each.name for each in named(names[0], found, table.protocol)} | {names[0]}
            _pair(table, measured, first)
    tables = [table for table in tables if table.rows]
    tell_apart(tables)
    return Leaderboard(tables)


def _wanted(among: Sequence[Entry], names: Sequence[str], protocol: Protocol) -> list[Entry]:
    meant = {each.name for name in names for each in named(name, among, protocol)}
    return [each for each in among if not names or each.name in meant]


def _check_names(names: Sequence[str], listing: Sequence[tuple[Table, list[Entry]]]) -> None:
    known = {"human", *(method.name for table, _ in listing for method in references(table.task.name))}
    known |= {name for _, stored in listing for each in stored for name in (each.request.method, each.name)}
    for name in set(names) - known:
        if not any(named(name, stored, table.protocol) for table, stored in listing):
            raise unknown("row", name, known)


def _pair(table: Table, rows: Sequence[Row], first: Collection[str]) -> None:
    if len(rows) == 2:
        table.paired_rows = ours, theirs = sorted(rows, key=lambda row: row.name not in first)
        table.pairs = [each for metric in table.metrics if (each := paired(ours, theirs, metric))]
        for pair in table.pairs:
            ours.figures |= pair_figures(pair, table.task)
    elif len(rows) > 2:
        example = max(rows, key=lambda row: bool(row.settings)).name
        table.notes.append(f"For a paired test, name two rows with their settings, as in '{example}'.")


def _row(table: Table, entry: Entry) -> Row:
    if table.scorer:
        row = measured_row(entry, table.scorer)
    else:
        row = blank_row(entry)
        row.notes.insert(0, "no figures: its data has changed or moved")
    if not entry.request.imported and row.method in {method.name for method in references(table.task.name)}:
        row.kind = "reference"
    return row
