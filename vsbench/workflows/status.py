"""`vsbench status`: say of every row whether it is finished, running, failed or out of date."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from vsbench.core.protocol_loader import load_protocols
from vsbench.io.files import Location, read_text
from vsbench.jobs import slurm
from vsbench.leaderboard.inventory import Inventory, job_ids
from vsbench.leaderboard.lookup import StoredRow
from vsbench.store import activity
from vsbench.store.folder import Store

COLUMNS = ("row", "protocol", "table", "state", "done", "jobs", "weights", "bytes", "notes")


def _dataframe(records: list[dict[str, Any]]) -> Any:
    import pandas as pd

    return pd.DataFrame(records, columns=COLUMNS)


def status(
    protocol: Location | Sequence[Location] | None = None,
    data: Location | None = None,
    *,
    splits: Location | None = None,
    runs: Location = "runs",
    render: Callable[[list[dict[str, Any]]], Any] = _dataframe,
) -> Any:
    """A DataFrame of every row's `state`, its `done` of `jobs`, how many kept `weights`, and its `bytes`."""
    stored = Inventory(Store.at(runs), load_protocols(protocol, splits), data)
    running, errors = activity.running(stored.store), {}
    unfinished = {job: files for job, files in stored.files.items() if "jobs" not in files}
    tickets = {job: read_text(Path(files["slurm"])) for job, files in unfinished.items() if "slurm" in files}
    if tickets and shutil.which("squeue"):
        queue = slurm.in_queue()
        running |= {job for job, ticket in tickets.items() if ticket in queue}
        errors = {job: f"SLURM job {ticket} ended without a result" for job, ticket in tickets.items()}
    errors |= {
        job: read_text(Path(files["failures"])) for job, files in unfinished.items() if "failures" in files
    }
    return render([_record(row, stored, running, errors) for row in stored.rows])


def _record(row: StoredRow, stored: Inventory, running: set[str], errors: dict[str, str]) -> dict[str, Any]:
    """The state is that of the newest code that ran, even where `compare` still shows earlier figures."""
    asked, is_current = row.entry.asked, not row.entry.outdated and row.request.script is None
    latest = row.request if is_current else asked[-1]
    wanted = job_ids(each for each in asked if each.version == latest.version)
    done, notes = stored.having("jobs", wanted), [*row.entry.notes]
    if wanted & running:
        state = "running"
    elif failed := sorted((wanted - done) & errors.keys()):
        state = "failed"
        log = stored.files[failed[0]].get("logs")
        notes.append(f"{len(failed)} failed: {errors[failed[0]]}" + (f" (see {log})" if log else ""))
    elif done != wanted:
        state = "unfinished"
    else:
        state = "out of date" if row.entry.outdated or not row.table.scorer else "finished"
    if not row.table.scorer:
        notes.append(row.table.notes[0])
    counts = len(done), len(wanted), len(stored.having("weights", wanted)), stored.size(job_ids(asked))
    values = row.name, row.table.protocol.name, row.table.title, state, *counts, "; ".join(notes)
    return dict(zip(COLUMNS, values, strict=True))
