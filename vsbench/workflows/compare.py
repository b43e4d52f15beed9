"""`vsbench compare`: run the missing references, then read the leaderboard and export it."""

import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from vsbench.core.protocol_loader import load_protocols
from vsbench.fitting.monitor import Monitor
from vsbench.io.errors import UserError, not_among
from vsbench.io.files import Location, as_list, as_path, format_for, write_atomically
from vsbench.io.outputs import check_output
from vsbench.leaderboard.build import missing_references, tables_of, with_references
from vsbench.leaderboard.grouping import stored_groups
from vsbench.leaderboard.groups import files_read
from vsbench.leaderboard.remembered_tests import kept_in
from vsbench.leaderboard.tables import Leaderboard
from vsbench.planning.versions import CodeVersions
from vsbench.report.exports import FORMATS
from vsbench.report.records import to_python
from vsbench.store.folder import Store
from vsbench.store.requests import Request

KIND = "a leaderboard"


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
    named = named_inputs(protocol, data, splits)
    exports = {Path(each): format_for(Path(each), FORMATS, *named, kind=KIND) for each in as_list(out)}
    groups = stored_groups(store, load_protocols(protocol, splits), as_path(data))

    offered = [name for group in groups for name in group.offered]
    if wrong := [name for name in as_list(columns) if name not in offered]:
        raise not_among("The leaderboard", "metric", wrong[0], dict.fromkeys(offered))
    if per_category and per_video:
        raise UserError(
            "Give --per-video or --per-category, not both. Exports of the first name each category."
        )
    if per_category and not any(group.categories for group in groups):
        raise UserError("These datasets have no categories. Drop --per-category.")

    versions = CodeVersions(store)
    groups = with_references(groups, names, versions)
    if missing := missing_references(groups):
        _run_references(missing, store, monitor)

    with kept_in(store.cache):
        board = Leaderboard(
            tables_of(groups, names, versions, published), per_video, per_category, as_list(columns)
        )
        for path in exports:
            check_output(path, KIND, *files_read(board.tables))
        for path, export in exports.items():
            write_atomically(path, export(board))
        return render(board)


def _run_references(requests: Sequence[Request], store: Store, monitor: Monitor) -> None:
    from vsbench.jobs.launcher import run_missing  # most calls launch nothing, and needn't load this
    from vsbench.jobs.trainings import Options, trainings_of
    from vsbench.processes.resources import worker_environments

    trainings = trainings_of(requests, Options(runs=store.root, device="cpu", command=sys.argv))
    run_missing(trainings, worker_environments(None, (), "cpu", len(trainings)), monitor)
    if monitor.failures:
        monitor.say(f"{len(monitor.failures)} of the references' jobs failed, so their rows are blank.")


def named_inputs(protocol: Any, data: Location | None, splits: Location | None) -> list[Path | None]:
    return [as_path(each) for each in (splits, data, *as_list(protocol))]


def leaderboard_for(
    outputs: Iterable[Path], kind: str, rows: Any, protocol: Any, data: Location | None, **options: Any
) -> Leaderboard:
    """The leaderboard that `compare` shows, for commands that write `outputs` from it."""
    board: Leaderboard = compare(rows, protocol, data, **options, render=lambda board: board)
    named = named_inputs(protocol, data, options["splits"])
    for path in outputs:
        check_output(path, kind, *named, *files_read(board.tables))
    return board
