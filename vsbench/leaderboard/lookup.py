"""Finds the one row that a user names, and reads its stored runs. A miss lists what there is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from vsbench.api.protocol import Protocol
from vsbench.core.protocol_loader import load_protocols
from vsbench.core.registry import references
from vsbench.core.selection import chosen_checkpoint
from vsbench.io.errors import UserError, not_among, warn
from vsbench.io.files import Location, as_path, natural_key
from vsbench.leaderboard.build import with_references
from vsbench.leaderboard.entries import Entry, named
from vsbench.leaderboard.grouping import stored_groups
from vsbench.leaderboard.groups import Group, told_apart
from vsbench.leaderboard.scorer import Scorer
from vsbench.leaderboard.scoring import row_of
from vsbench.planning.versions import CodeVersions
from vsbench.store.folder import Store
from vsbench.store.requests import Job, Request
from vsbench.store.results import Result


class Run(NamedTuple):
    """The job that counts for one seed and fold, with what it stored."""

    job: Job
    result: Result
    selected: int
    """The checkpoint that the method's rule chooses."""
    keys: list[str]
    """The test items, in the order of the result's predictions."""


@dataclass(frozen=True)
class StoredRow:
    store: Store
    table: Group
    entry: Entry

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def request(self) -> Request:
        return self.entry.request

    @property
    def scorer(self) -> Scorer:
        if not self.table.scorer:
            raise UserError(f"{self.name} can't be read. {self.table.notes[0]}")
        return self.table.scorer

    def runs(self, fold: int | None = None, seed: int | None = None) -> Iterator[Run]:
        """The finished runs, by seed and then fold. Where a setting was swept, only the chosen jobs count."""
        jobs = self.request.jobs
        if jobs[0].swept and not (jobs := list(row_of(self.entry, self.scorer).chosen)):
            raise UserError(f"{self.name} lacks some jobs of its sweep, so none is chosen yet. Run it again.")
        for kind, wanted in (("fold", fold), ("seed", seed)):
            there = sorted({getattr(job, kind) for job in jobs})
            if wanted is not None and wanted not in there:
                raise not_among(self.name, kind, wanted, there)
            jobs = [job for job in jobs if wanted in (None, getattr(job, kind))]
        finished = [job for job in jobs if self.store.job_path(job).exists()]
        if not finished:
            raise UserError(f"{self.request.describe(jobs[0])} has not finished. See `vsbench status`.")
        if len(finished) < len(jobs):
            warn(f"Only {len(finished)} of these {len(jobs)} runs of {self.name} have finished.")
        for job in sorted(finished, key=lambda job: (job.seed, job.fold)):
            result = self.store.read(job)
            yield Run(
                job,
                result,
                chosen_checkpoint(self.request.applied_rule, result.stats),
                self.request.tests[job.fold],
            )

    def video(self, name: str, fold: int | None = None) -> str:
        """The key of the test video with this key or real name, among those of one fold or of all."""
        folds = [fold] if fold in self.entry.folds else self.entry.folds
        keys = sorted({key for each in folds for key in self.request.tests[each]}, key=natural_key)
        found = [name] if name in keys else [key for key in keys if self.table.name_of(key) == name]
        if not found:
            owner = self.name if fold is None else f"Fold {fold} of {self.name}"
            raise not_among(owner, "test video", name, map(self.table.caption, keys))
        if len(found) > 1:
            raise UserError(f"{' and '.join(found)} are both called '{name}'. Name one by its key.")
        return found[0]


def stored_rows(store: Store, tables: Sequence[Group], versions: CodeVersions) -> list[StoredRow]:
    return [StoredRow(store, table, entry) for table in tables for entry in table.entries(versions)]


def rows_called(name: str, rows: Sequence[StoredRow], store: Store) -> list[StoredRow]:
    """The row with this name in each table that has one. A bare name means the default row, and no other."""
    meant = []
    for table in {id(row.table): row.table for row in rows}.values():
        own = [row for row in rows if row.table is table]
        found = {each.name for each in named(name, [row.entry for row in own], table.protocol)}
        meant += [row for row in own if row.name in found]
    meant = [row for row in meant if row.entry.is_plain or name != row.request.method]
    if not meant:
        names = sorted({row.name for row in rows}, key=natural_key)
        alike = [each for each in names if each.split()[0] == name.partition(" ")[0]]
        raise not_among(store.root, "row", name, (f"'{each}'" for each in dict.fromkeys(alike + names)))
    return meant


def ambiguous(name: str, rows: Sequence[StoredRow]) -> UserError:
    places = "; ".join(f"{row.table.title}, from {row.request.data}" for row in rows)
    if len({id(row.table) for row in rows}) == 1:
        return UserError(f"'{name}' could be {' or '.join(repr(row.name) for row in rows)}. Name one.")
    return UserError(f"'{name}' is in several tables: {places}.\nChoose with --protocol, --data or --splits.")


def closest[G: Group](tables: list[G], protocols: Sequence[Protocol]) -> list[G]:
    """Keep to the very splits and features that were named, if any of these tables has them."""
    tables = [each for each in tables if each.protocol.identity in {p.identity for p in protocols}] or tables
    return [each for each in tables if each.trained_on_its_data] or tables


def find_row(
    name: str,
    protocol: Location | Sequence[Location] | None = None,
    data: Location | None = None,
    splits: Location | None = None,
    runs: Location = "runs",
) -> StoredRow:
    """The one row that `name` means. The other arguments are those of `compare`. Nothing is trained."""
    store, protocols = Store.at(runs), load_protocols(protocol, splits)
    tables, versions = stored_groups(store, protocols, as_path(data)), CodeVersions(store)
    if any(name == method.name for table in tables for method in references(table.task.name)):
        tables = [  # `compare` runs these without recording a request
            replace(table, references=[each for each in table.references if store.has(each.jobs[0])])
            for table in with_references(tables, (), versions)
        ]
    rows = rows_called(name, stored_rows(store, told_apart(tables), versions), store)
    meant = closest([row.table for row in rows], protocols)
    rows = [row for row in rows if any(row.table is table for table in meant)]
    if len(rows) > 1:
        raise ambiguous(name, rows)
    return rows[0]
