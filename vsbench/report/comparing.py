"""`compare` and `score`, for the command line and for Python."""

from collections.abc import Sequence
from pathlib import Path

from vsbench.errors import UserError
from vsbench.files import check_output, format_for, write_whole
from vsbench.jobs.store import Store
from vsbench.jobs.watching import Watcher
from vsbench.report.exports import FORMATS
from vsbench.report.leaderboard import Report, leaderboard, rows_for
from vsbench.sources import Location, as_path, open_protocol, open_source


def comparison(
    names: Sequence[str],
    protocols: Sequence[Location],
    data: Location | None,
    *,
    splits: Location | None,
    runs: Location,
    outs: Sequence[Location],
    per_video: bool,
    published: bool,
) -> Report:
    if splits and not protocols:
        raise UserError("--splits replaces a protocol's folds. Name that protocol with --protocol.")
    store, inputs = Store.at(runs), [as_path(each) for each in (splits, data, *protocols)]
    exports = {Path(out): format_for(Path(out), FORMATS, *inputs) for out in outs}
    chosen = [open_protocol(each, splits) for each in protocols]
    report = leaderboard(store, names, chosen, as_path(data), Watcher(), published)
    report.per_video = per_video
    read = [path for table in report.tables if table.scorer for path in table.scorer.source.files]
    for out in exports:
        # A protocol keeps only the name of its split file.
        splits_named = [
            out.with_name(table.protocol.splits) for table in report.tables if table.protocol.splits
        ]
        check_output(out, *read, *splits_named, *store.root.glob("requests/*"))
    for out, export in exports.items():
        write_whole(out, export(report))
    return report


def scored(
    predictions: Sequence[Location],
    name: str,
    protocols: Sequence[Location],
    data: Location | None,
    splits: Location | None,
    runs: Location,
) -> Report:
    from vsbench.summaries.importing import import_predictions

    store, paths = Store.at(runs), [Path(each) for each in predictions]
    sources = [open_source(each, data, splits) for each in protocols]
    return rows_for(store, [import_predictions(paths, name, source, store) for source in sources])
