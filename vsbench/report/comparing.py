"""`compare`, for the command line and for Python."""

from collections.abc import Sequence
from pathlib import Path

from vsbench.errors import UserError
from vsbench.files import format_for, write_whole
from vsbench.jobs.store import Store
from vsbench.jobs.watching import Watcher
from vsbench.report.exports import FORMATS
from vsbench.report.leaderboard import Report, leaderboard
from vsbench.sources import Location, as_path, open_protocol


def comparison(
    names: Sequence[str],
    protocol: Location | None,
    data: Location | None,
    *,
    splits: Location | None,
    runs: Location,
    out: Location | None,
    per_video: bool,
    published: bool,
) -> Report:
    if splits and not protocol:
        raise UserError("--splits replaces a protocol's folds. Name that protocol with --protocol.")
    export = format_for(Path(out), FORMATS) if out else None
    chosen = open_protocol(protocol, splits) if protocol else None
    report = leaderboard(Store.at(runs), names, chosen, as_path(data), Watcher(), published)
    report.per_video = per_video
    if out and export:
        write_whole(Path(out), export(report))
    return report
