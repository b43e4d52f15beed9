"""`vsbench plot`: one figure for a paper, from the rows of one table."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from vsbench.api.protocol import Protocol
from vsbench.core.protocol_loader import load_protocols
from vsbench.fitting.monitor import Monitor
from vsbench.io.errors import UserError, not_among
from vsbench.io.files import Location, as_list, format_for
from vsbench.leaderboard.lookup import StoredRow, closest, rows_called, stored_rows
from vsbench.leaderboard.rows import Row
from vsbench.leaderboard.tables import Table
from vsbench.planning.versions import CodeVersions
from vsbench.report import plots, series
from vsbench.report.style import FORMATS, KIND, paper_figure
from vsbench.store.folder import Store
from vsbench.workflows.compare import leaderboard_for

Choice = tuple[Table, list[Row]]

OPTIONS = {
    "scores": ("video", "fold", "seed"),
    "curves": (),
    "sweep": ("setting", "columns"),
    "delta": ("columns",),
    "ranking": ("columns",),
}
"""The kinds of figure, with the options that only they take. delta is the sweep of that setting."""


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
    setting: str | None = None,
    columns: str | Sequence[str] | None = None,
    width: str | float = "column",
    splits: Location | None = None,
    runs: Location = "runs",
    monitor: Monitor | None = None,
) -> Figure:
    """Save the figure as .pdf, .png or .svg, and return it. The options are those of `vsbench plot`."""
    _check_options(kind, video=video, fold=fold, seed=seed, setting=setting, columns=columns or None)
    swept = "delta" if kind == "delta" else setting
    outputs = {Path(each): format_for(Path(each), FORMATS, kind=KIND) for each in as_list(out)}
    board = leaderboard_for(outputs, KIND, (), protocol, data, splits=splits, runs=runs, monitor=monitor)
    store, names = Store.at(runs), as_list(rows)
    tables = [each.with_metrics(as_list(columns)) for each in board.tables]
    stored = stored_rows(store, tables, CodeVersions(store))
    found = list(
        _sweeps(swept, names, tables, stored, store)
        if swept
        else _candidates(kind, names, tables, stored, store)
    )
    if not found:
        raise _nothing_to_draw(kind, swept)
    table, chosen = _only(found, load_protocols(protocol, splits))

    with paper_figure(out, width) as figure:
        if kind == "ranking":
            plots.ranking(figure, table, chosen, _metrics(table, chosen, as_list(columns)))
        elif kind == "curves":
            plots.curves(figure, table, chosen)
        elif swept:
            plots.sweeps(figure, table, chosen, swept, _metrics(table, chosen, as_list(columns)))
        else:
            own = [each for each in stored if each.table is table]
            key, predictions = _predictions(table, own, chosen, str(video), fold, seed)
            if plots.scores(figure, table, key, predictions):
                raise UserError(
                    f"{table.protocol.name} has no scores to draw. See `compare --out board.html`."
                )
    return figure


def _check_options(kind: str, **given: object) -> None:
    if kind not in OPTIONS:
        raise not_among("`plot`", "figure", kind, OPTIONS)
    for name, value in given.items():
        if value is not None and name not in OPTIONS[kind]:
            raise UserError(f"`plot {kind}` takes no --{name}.")
    if kind == "sweep" and not given["setting"]:
        raise UserError("`plot sweep` draws a metric against one setting. Name it with --setting.")
    if kind == "scores" and given["video"] is None:
        raise UserError("`plot scores` draws one video. Name it with --video, as `compare --per-video` does.")


def _candidates(
    kind: str, names: list[str], every: Sequence[Table], stored: list[StoredRow], store: Store
) -> Iterator[Choice]:
    """Each table that has all the named rows and something for this figure, with the rows to draw."""
    asked = [name for name in names if (kind, name) != ("ranking", "human")]
    called = {name: rows_called(name, stored, store) for name in asked}
    tables = [t for t in every if any(each.table is t for each in stored)]
    tables = [t for t in tables if all(any(each.table is t for each in own) for own in called.values())]
    if stored and not tables:
        raise UserError(f"No one table has {' and '.join(names)}, and a figure never mixes data or splits.")
    for table in tables:
        meant = {name: each.name for name, own in called.items() for each in own if each.table is table}
        wanted = dict.fromkeys(meant.get(name, name) for name in names)
        rows = (
            [row for name in wanted for row in table.rows if row.name == name]
            if names
            else _default_rows(kind, table)
        )
        if rows:
            yield table, rows


def _sweeps(
    setting: str, names: list[str], every: Sequence[Table], stored: list[StoredRow], store: Store
) -> Iterator[Choice]:
    """Each table in which a row has several values. A method with no default row means all of its rows."""
    plain = {each.request.method for each in stored if each.entry.is_plain}
    bare = [
        name for name in names if name not in plain and any(each.request.method == name for each in stored)
    ]
    for table, rows in _candidates(
        "sweep", [name for name in names if name not in bare], every, stored, store
    ):
        rows = rows if len(bare) < len(names) else []
        rows += [row for row in table.rows if row.chosen and (row.method in bare or not names)]
        varied = [
            row
            for row in rows
            if row.chosen and series.sweep(table, row, setting, table.task.metrics[0].name)
        ]
        if varied:
            yield table, [row for row in rows if row in varied or (names and row.method not in bare)]


def _nothing_to_draw(kind: str, setting: str | None) -> UserError:
    if setting:
        return UserError(f"No row has several values of {setting}. Run one with --set {setting}=A,B,C.")
    if kind == "curves":
        return UserError(
            "No row has more than one checkpoint, so there are no curves. Run a method that trains."
        )
    return UserError("No row has figures. See `vsbench compare`.")


def _only(found: list[Choice], protocols: Sequence[Protocol]) -> Choice:
    meant = closest([table for table, _ in found], protocols)
    if len(meant) > 1:
        raise UserError(
            f"A figure shows one table, and there are several: {'; '.join(each.title for each in meant)}.\n"
            "Choose with --protocol, --data or --splits."
        )
    rows = next(rows for table, rows in found if table is meant[0])
    for row in rows:
        if not row.scores.folds:
            raise UserError(f"{row.name} has no figures ({'; '.join(row.notes)}). Run it again.")
    return meant[0], rows


def _predictions(
    table: Table, stored: list[StoredRow], rows: list[Row], video: str, fold: int | None, seed: int | None
) -> tuple[str, dict[str, Any]]:
    """The video's key, and what each row predicted for it. `stored` are the rows of their table."""
    for each in stored:
        if each.name in {row.name for row in rows}:
            next(each.runs(fold, seed))  # refuses a fold or seed that the row lacks
            key = each.video(video, fold)
    predictions = series.examples(table, rows, [key], fold, seed)[key]
    if len(predictions) < len(rows):
        raise UserError(f"Not every row has tested {key} with seed {seed}. Name another seed.")
    return key, predictions


def _default_rows(kind: str, table: Table) -> list[Row]:
    stored = [row for row in table.rows if row.chosen]
    if kind == "ranking":
        return [row for row in table.rows if row.scores.folds]
    if kind == "curves":
        return [row for row in stored if row.is_trained and not row.variant]
    return [row for row in stored if row.kind != "reference" and not row.variant] or stored


def _metrics(table: Table, rows: Sequence[Row], asked: list[str]) -> list[str]:
    known = [each for each in table.offered if each not in table.metrics or any(r.has(each) for r in rows)]
    for metric in asked:
        if metric not in known:
            raise not_among(table.title, "metric", metric, known)
    return asked or known[:1]
