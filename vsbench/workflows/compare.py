"""`vsbench compare`: run the missing references, then read the leaderboard and export it."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from vsbench.core.protocol_loader import load_protocols
from vsbench.io.errors import UserError, not_among
from vsbench.io.files import Location, as_list, as_path, check_output, format_for, write_atomically
from vsbench.jobs.local import run_missing
from vsbench.jobs.monitor import Monitor
from vsbench.jobs.plan import CodeVersions
from vsbench.jobs.resources import worker_environments
from vsbench.jobs.store import Store
from vsbench.jobs.trainings import Options, trainings_of
from vsbench.leaderboard.build import build_leaderboard, plan_references
from vsbench.leaderboard.grouping import stored_tables
from vsbench.leaderboard.tables import Leaderboard
from vsbench.report.exports import FORMATS
from vsbench.report.records import to_python


def compare(
    methods: str | Sequence[str] | None = (),
    protocol: Location | Sequence[Location] | None = None,
    data: Location | None = None,
    *,
    splits: Location | None = None,
    runs: Location = "runs",
    out: Location | Sequence[Location] | None = None,
    per_video: bool = False,
    per_category: bool = False,
    columns: str | Sequence[str] | None = (),
    published: bool = False,
    monitor: Monitor | None = None,
    render: Callable[[Leaderboard], Any] = to_python,
) -> Any:
    """The leaderboard as a DataFrame. For two rows, `attrs["paired"]` holds the first minus the second."""
    store, names, monitor = Store.at(runs), as_list(methods), monitor or Monitor()
    inputs = [as_path(each) for each in (splits, data, *as_list(protocol))]
    exports = {Path(each): format_for(Path(each), FORMATS, *inputs) for each in as_list(out)}
    tables = stored_tables(store, load_protocols(protocol, splits), as_path(data))

    offered = [name for table in tables for name in table.metrics]
    if wrong := [name for name in as_list(columns) if name not in offered]:
        raise not_among("The leaderboard", "metric", wrong[0], dict.fromkeys(offered))
    if per_category and per_video:
        raise UserError(
            "Give --per-video or --per-category, not both. Exports of the first name each category."
        )
    if per_category and not any(table.categories for table in tables):
        raise UserError("These datasets have no categories. Drop --per-category.")

    versions = CodeVersions(store)
    missing = plan_references(tables, names, versions)
    options = Options(runs=store.root, device="cpu", command=sys.argv)
    run_missing(trainings_of(missing, options), worker_environments(1, (), "cpu", 1), monitor)
    if monitor.failures:
        monitor.say(f"{len(monitor.failures)} of the references' jobs failed, so their rows are blank.")

    board = build_leaderboard(tables, names, versions, published)
    board = replace(board, per_video=per_video, per_category=per_category, columns=as_list(columns))
    for path in exports:
        check_output(path, *_files_read(board, path.parent), *store.root.glob("requests/*"))
    for path, export in exports.items():
        write_atomically(path, export(board))
    return render(board)


def _files_read(board: Leaderboard, folder: Path) -> list[Path]:
    """A protocol keeps only the name of its split file, so any file of that name in `folder` counts."""
    data = [path for table in board.tables if table.scorer for path in table.scorer.benchmark.files]
    data += [
        Path(each.path)
        for table in board.tables
        for request in table.requests
        for each in request.streams.values()
    ]
    return data + [folder / table.protocol.splits for table in board.tables if table.protocol.splits]


def leaderboard_for(
    outputs: Iterable[Path], rows: Any, protocol: Any, data: Location | None, **options: Any
) -> Leaderboard:
    """The leaderboard that `compare` shows, for commands that write `outputs` from it."""
    board: Leaderboard = compare(rows, protocol, data, **options, render=lambda board: board)
    named = [as_path(each) for each in (options["splits"], data, *as_list(protocol))]
    for path in outputs:
        check_output(path, *named, *_files_read(board, path.parent))
    return board
