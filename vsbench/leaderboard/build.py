"""Turns groups of requests into tables, with the rows that were asked for, the references and quoted rows."""

from collections.abc import Sequence
from dataclasses import replace

from vsbench.api.protocol import Protocol
from vsbench.core.registry import references
from vsbench.io.errors import unknown
from vsbench.leaderboard.entries import Entry, named, row_key, stored_requests
from vsbench.leaderboard.grouping import Grouper
from vsbench.leaderboard.groups import Group, told_apart
from vsbench.leaderboard.ranking import ranked
from vsbench.leaderboard.scoring import human_row, quoted_row, row_of
from vsbench.leaderboard.tables import Leaderboard, Table
from vsbench.planning.grids import grid_points
from vsbench.planning.plan import Planner
from vsbench.planning.versions import CodeVersions
from vsbench.store.folder import Store
from vsbench.store.requests import Request


def leaderboard_of(store: Store, requests: Sequence[Request]) -> Leaderboard:
    """The rows of these requests alone, as `run` and `score` show them."""
    versions, (stored, _), tables = CodeVersions(store), stored_requests(store), []
    for group in told_apart(Grouper(store).groups(requests)):
        own = group.requests[0]
        beside = [r for r in stored if (r.protocol.identity, r.inputs) == (own.protocol.identity, own.inputs)]
        known = {row_key(each.request): each for each in group.entries(versions, beside)}
        rows = []
        for each in group.entries(versions):
            whole = known.get(row_key(each.request), each)
            rows.append(row_of(replace(each, variant=whole.variant, streams=whole.streams), group.scorer))
        tables.append(Table.of(group, ranked(rows, group.task)))
    return Leaderboard(tables)


def with_references(groups: Sequence[Group], names: Sequence[str], versions: CodeVersions) -> list[Group]:
    """Each group with the references that nobody ran, planned on the folds of its other rows."""
    listing = [(group, group.entries(versions)) for group in groups]
    _check_names(names, listing)
    return [_with_references(group, stored, names, versions) for group, stored in listing]


def _with_references(
    group: Group, stored: list[Entry], names: Sequence[str], versions: CodeVersions
) -> Group:
    if not group.scorer:
        return group
    used = {fold for each in _wanted(stored, names, group.protocol) for fold in each.folds}
    folds = sorted(used or range(len(group.scorer.manifest.tests)))
    have = {each.request.method for each in stored if each.is_plain and not each.outdated}
    methods = [
        m for m in references(group.task.name) if m.name not in have and (not names or m.name in names)
    ]
    origin = group.requests[-1].origin if group.requests else {}
    planner = Planner(group.scorer.manifests, group.protocol, folds=folds, origin=origin)
    return replace(
        group, folds=folds, references=planner.plan(grid_points(methods, group.protocol, {}), versions)
    )


def missing_references(groups: Sequence[Group]) -> list[Request]:
    return [
        each
        for group in groups
        for each in group.references
        if group.scorer and not group.scorer.can_score(each)
    ]


def tables_of(
    groups: Sequence[Group], names: Sequence[str], versions: CodeVersions, published: bool
) -> list[Table]:
    """Score and rank the rows called `names`, or all rows if there are no names."""
    tables = (_table(group, names, versions, published) for group in groups)
    return told_apart([table for table in tables if table.rows])


def _table(group: Group, names: Sequence[str], versions: CodeVersions, published: bool) -> Table:
    entries = group.entries(versions)
    rows = [row_of(each, group.scorer) for each in _wanted(entries, names, group.protocol)]
    if group.scorer and (not names or "human" in names):
        rows += filter(None, [human_row(group.scorer, group.folds)])
    standard = published and not group.departures
    quoted = [quoted_row(**each) for each in group.task.published(group.protocol)] if standard else []
    table = Table.of(group, ranked(rows + quoted, group.task))
    if not len(set(names)) == len(names) == 2:
        return table
    first = {each.name for each in named(names[0], entries, group.protocol)} | {names[0]}
    match sorted((row for row in table.rows if row.kind != "quoted"), key=lambda row: row.name not in first):
        case ours, theirs:
            return replace(table, paired_rows=(ours, theirs))
        case _, _, *_:
            example = max(rows, key=lambda row: bool(row.settings)).name
            hint = f"For a paired test, name two rows with their settings, as in '{example}'."
            return replace(table, notes=[*table.notes, hint])
    return table


def _wanted(among: Sequence[Entry], names: Sequence[str], protocol: Protocol) -> list[Entry]:
    meant = {each.name for name in names for each in named(name, among, protocol)}
    return [each for each in among if not names or each.name in meant]


def _check_names(names: Sequence[str], listing: Sequence[tuple[Group, list[Entry]]]) -> None:
    known = {"human", *(method.name for group, _ in listing for method in references(group.task.name))}
    known |= {name for _, stored in listing for each in stored for name in (each.request.method, each.name)}
    for name in set(names) - known:
        if not any(named(name, stored, group.protocol) for group, stored in listing):
            raise unknown("row", name, known)
