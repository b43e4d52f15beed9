"""`vsbench remove`: drop rows, and the jobs that no other row needs."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from vsbench.api.protocol import Protocol
from vsbench.core.protocol_loader import load_protocols
from vsbench.io.errors import UserError, warn
from vsbench.io.files import Location, as_list
from vsbench.leaderboard.inventory import Inventory, job_ids, size_text
from vsbench.leaderboard.lookup import StoredRow, ambiguous, rows_called
from vsbench.store import activity
from vsbench.store.folder import Store
from vsbench.store.requests import Request


def remove(
    rows: str | Sequence[str],
    protocol: Location | Sequence[Location] | None = None,
    data: Location | None = None,
    *,
    splits: Location | None = None,
    runs: Location = "runs",
    yes: bool = False,
) -> bool:
    """Say what would be deleted, ask unless `yes`, and delete it. Returns whether it did."""
    store, protocols = Store.at(runs), load_protocols(protocol, splits)
    stored = Inventory(store, protocols, data)
    among = [row for row in stored.rows if row.table.trained_on_its_data or not data]
    named = {id(row): row for name in as_list(rows) for row in _meant(name, among, store, protocols)}
    requests = [request for row in named.values() for request in row.entry.asked]
    listed, ids = {request.file for request in requests}, job_ids(requests)

    def deletable() -> set[str]:
        everything, damaged = store.requests()
        if damaged:
            raise UserError(
                f"{damaged[0]}\nUntil then, or until you delete it, nobody knows which jobs it needs."
            )
        free = ids - job_ids(each for each in everything if each.file not in listed)
        if free & activity.running(store):
            raise UserError("Some of those jobs are running. Stop that run first, or wait for it to end.")
        return free

    free = deletable()
    for row in named.values():
        warn(f"Row to remove: {row.name}, from {row.table.title}")
    files, shared = stored.having("jobs", free), stored.having("jobs", ids - free)
    warn(f"Jobs to delete: {len(files)}, with their weights and logs ({size_text(stored.size(free))}).")
    if shared:
        warn(f"Jobs that stay, because other rows need them: {len(shared)}.")
    if not (yes or _agreed()):
        warn("Nothing was deleted.")
        return False

    free &= deletable()  # another run may have asked for some of them while the question waited
    for path in map(Path, stored.paths(free)):
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    others = [each for each in store.requests()[0] if each.file not in listed]
    for folder in _predicted(store, requests) - _predicted(store, others):
        shutil.rmtree(folder, ignore_errors=True)
    for path in filter(None, listed):  # last, so that the same command finishes an interrupted removal
        path.unlink(missing_ok=True)
    warn("Removed.")
    return True


def _predicted(store: Store, requests: Sequence[Request]) -> set[Path]:
    """The folders of single videos' predictions that these requests use."""
    return {store.predicted(each, job).folder for each in requests if not each.trains for job in each.jobs}


def _meant(
    name: str, among: Sequence[StoredRow], store: Store, protocols: Sequence[Protocol]
) -> list[StoredRow]:
    """The one row with this name, or one under each protocol that was named."""
    rows, named = rows_called(name, among, store), {each.identity for each in protocols}
    rows = [row for row in rows if row.table.protocol.identity in named] or rows
    if len(rows) > (len({row.table.protocol.name for row in rows}) if protocols else 1):
        raise ambiguous(name, rows)
    return rows


def _agreed() -> bool:
    try:
        return input("Delete? [y/N] ").strip().lower() in ("y", "yes")
    except (EOFError, NotImplementedError):  # the second is from a notebook that runs unattended
        raise UserError("Nobody answered, so nothing was deleted. Pass --yes to skip the question.") from None
