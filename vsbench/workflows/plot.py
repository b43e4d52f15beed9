"""`vsbench plot`: one figure for a paper, from the rows of one table."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from matplotlib.figure import Figure

from vsbench.io.errors import UserError, not_among
from vsbench.io.files import Location, as_list, format_for
from vsbench.jobs.monitor import Monitor
from vsbench.jobs.plan import CodeVersions
from vsbench.jobs.store import Store
from vsbench.leaderboard.lookup import StoredRow, rows_called, stored_rows
from vsbench.leaderboard.rows import Row
from vsbench.leaderboard.tables import Table
from vsbench.report import plots, series
from vsbench.report.style import FORMATS, paper_figure
from vsbench.workflows.compare import leaderboard_for

OPTIONS = {"scores": ("video", "fold", "seed"), "curves": (), "delta": (), "ranking": ("columns",)}
"""The kinds of figure, with the options that only they take."""
NOTHING = {
    "curves": "No row has more than one checkpoint, so there are no curves. Run a method that trains.",
    "delta": "No row has several values of delta. Run one with --set delta=0.3,0.5,0.7, or under a protocol "
    "that sweeps delta.",
}


def plot(
    kind: str,
    rows: str | Sequence[str] | None = (),
    protocol: Location | None = None,
    data: Location | None = None,
    *,
    out: Location | None = None,
    video: str | None = None,
    fold: int | None = None,
    seed: int | None = None,
    columns: str | Sequence[str] | None = None,
    width: str | float = "column",
    splits: Location | None = None,
    runs: Location = "runs",
    monitor: Monitor | None = None,
) -> Figure:
    """Save the figure as .pdf, .png or .svg, and return it. The options are those of `vsbench plot`."""
    _check_options(kind, video=video, fold=fold, seed=seed, columns=columns or None)
    outputs = {Path(each): format_for(Path(each), FORMATS) for each in as_list(out)}
    board = leaderboard_for(outputs, (), protocol, data, splits=splits, runs=runs, monitor=monitor)
    store, names = Store.at(runs), as_list(rows)
    stored = stored_rows(store, [replace(each, difference="") for each in board.tables], CodeVersions(store))
    table, chosen = _choose(kind, names, stored, store)

    with paper_figure(out, width) as figure:
        if kind == "ranking":
            plots.ranking(figure, table, chosen, _metrics(table, chosen, as_list(columns)))
        elif kind == "curves":
            plots.curves(figure, table, chosen)
        elif kind == "delta":
            plots.delta(figure, table, chosen)
        else:
            own = [
                each for each in stored if each.table is table and each.name in {row.name for row in chosen}
            ]
            (key,) = {each.video(str(video), fold) for each in own}
            for each in own:
                next(each.runs(fold, seed))  # refuses a fold or seed that the row lacks
            predictions = series.examples(table, chosen, [key], fold, seed)[key]
            if len(predictions) < len(chosen):
                raise UserError(f"Not every row has tested {key} with seed {seed}. Name another seed.")
            if plots.scores(figure, table, key, predictions):
                raise UserError(
                    f"The {table.task.name} task has no scores to draw. Its page shows its predictions."
                )
    return figure


def _check_options(kind: str, **given: object) -> None:
    if kind not in OPTIONS:
        raise not_among("`plot`", "figure", kind, OPTIONS)
    for name, value in given.items():
        if value is not None and name not in OPTIONS[kind]:
            raise UserError(f"`plot {kind}` takes no --{name}.")
    if kind == "scores" and given["video"] is None:
        raise UserError("`plot scores` draws one video. Name it with --video, as `compare --per-video` does.")


def _choose(kind: str, names: list[str], stored: list[StoredRow], store: Store) -> tuple[Table, list[Row]]:
    """The one table that has all the named rows, or that has something for this figure, and those rows."""
    called = {
        name: rows_called(name, stored, store) for name in names if (kind, name) != ("ranking", "human")
    }
    found = []
    for table in {id(each.table): each.table for each in stored}.values():
        meant = {name: each.name for name, own in called.items() for each in own if each.table is table}
        if meant.keys() == called.keys():
            wanted = dict.fromkeys(meant.get(name, name) for name in names)
            named = [row for name in wanted for row in table.rows if row.name == name]
            found.append((table, named or _default_rows(kind, table)))
    if not found:
        raise UserError(f"No one table has {' and '.join(names)}, and a figure never mixes data or splits.")
    if kind == "delta":
        found = [(t, rows) for t, rows in found if any(series.sweep(t, row) for row in rows if row.chosen)]
    found = [each for each in found if each[1]]
    if not found:
        raise UserError(NOTHING.get(kind, "No row has figures. See `vsbench compare`."))
    if len(found) > 1:
        titles = "; ".join(table.title for table, _ in found)
        raise UserError(
            f"A figure shows one table, and there are several: {titles}.\n"
            "Choose with --protocol, --data or --splits."
        )
    for row in found[0][1]:
        if not row.items:
            raise UserError(f"{row.name} has no figures ({'; '.join(row.notes)}). Run it again.")
    return found[0]


def _default_rows(kind: str, table: Table) -> list[Row]:
    stored = [row for row in table.rows if row.chosen]
    if kind == "ranking":
        return [row for row in table.rows if row.items]
    if kind == "delta":
        return [row for row in stored if series.sweep(table, row)]
    if kind == "curves":
        return [row for row in stored if row.is_trained and not row.variant]
    return [row for row in stored if row.kind != "reference" and not row.variant] or stored


def _metrics(table: Table, rows: Sequence[Row], asked: list[str]) -> list[str]:
    known = [metric for metric in table.task.metrics if any(row.has(metric) for row in rows)]
    for metric in asked:
        if metric not in known:
            raise not_among(table.title, "metric", metric, known)
    return asked or known[:1]
