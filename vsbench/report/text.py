"""A leaderboard as tables of rounded text, for the terminal, Markdown, LaTeX and HTML."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from vsbench.core.registry import all_metrics, metrics_of
from vsbench.leaderboard.columns import CHOICES, COST, STABILITY
from vsbench.leaderboard.ranking import contenders
from vsbench.leaderboard.rows import Row
from vsbench.leaderboard.statistics import FEWEST_UNITS, LEVEL
from vsbench.leaderboard.tables import Leaderboard, Table
from vsbench.report.findings import findings, listing

MOST_DIFFERENT = 5
SIDE_BY_SIDE = 2


@dataclass
class TextTable:
    title: str
    headings: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)
    text_columns: int = 1
    """How many columns, from the left, hold names rather than numbers."""
    findings: list[str] = field(default_factory=list)
    """What the table's figures support. They come before the notes."""


def number(value: Any, name: str = "", sign: str = "", brief: bool = False) -> str:
    """A column's value, rounded. `brief` gives percentages one decimal, as papers do."""
    if value is None or isinstance(value, str):
        return value or ""
    if math.isnan(value):
        return ""
    if name == "p_value" and float(f"{value:.3g}") == LEVEL > value:
        return "0.0499"  # rounding must not carry it over the line
    if name in (*COST, *STABILITY, "p_value"):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    decimals = next((each.decimals for each in all_metrics() if each.name == name), 2)
    return f"{value:{sign}z.{decimals - (brief and decimals == 2)}f}"


def interval(table: Table, row: Row, metric: str) -> str:
    ends = (table.figure(row, table.task.column(metric, end)) for end in ("low", "high"))
    return " to ".join(number(end, metric, brief=True) for end in ends if end is not None)


def standing(table: Table, row: Row, metric: str) -> str:
    """Gives "best", "tied" (with the best), or "" for a row that is behind, unranked or has no rival."""
    ranked = contenders(table.rows, metric, row.reads_query)
    if len(ranked) < 2 or not row.standing.is_tied(metric):
        return ""
    return "best" if row.mean(metric) == ranked[0].mean(metric) else "tied"


def remarks(rows: Sequence[Row]) -> list[str]:
    """The rows' notes, each once, after the names of the rows that it is about."""
    names: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        for note in row.notes:
            names[note].append(row.name)
    return [f"{', '.join(about)}: {note}." for note, about in names.items()]


def row_title(row: Row) -> str:
    marks = {
        "quoted": row.kind == "quoted",
        f"{row.labels} labels": row.standing.apart,
        "variant": row.variant,
    }
    return row.name + "".join(f" ({mark})" for mark, applies in marks.items() if applies)


def shown_metrics(board: Leaderboard, table: Table) -> dict[str, str]:
    """The main metrics, and those that the protocol or the user adds."""
    asked = {*table.task.headings, *table.protocol.columns, *board.columns}
    return {name: heading for name, heading in table.metrics.items() if name in asked}


def standings(table: Table, metrics: Mapping[str, str]) -> TextTable:
    stem, (first, *others) = table.task.stem, metrics
    columns = {first: table.task.headings[first], "interval": "95%"}
    columns |= {f"{stem}_sd": "SD", f"{stem}_oracle": "oracle"}
    columns |= {name: metrics[name] for name in others}
    cells = []
    for row in table.rows:
        low, high = (table.figure(row, f"{stem}_{end}") for end in ("low", "high"))
        own = {name: number(table.figure(row, name), name) for name in columns}
        cells.append(own | {"interval": "" if low is None else f"{low:z.1f}-{high:z.1f}"})
    shown = [name for name in columns if name == first or any(each[name] for each in cells)]
    rows = []
    for row, each in zip(table.rows, cells, strict=True):
        rank = f"{'Q' * row.reads_query}{row.standing.rank}" if row.standing.rank else ""
        rank += "=" * bool(row.standing.is_tied(first))
        rows.append([rank, row_title(row), *(each[name] for name in shown)])

    notes = remarks(table.rows)
    for row in table.rows:
        deltas, epochs, settings = (table.figure(row, name) for name in CHOICES)
        if settings:
            chosen = (
                f"settings were {settings}" if "," in row.settings or not deltas else f"deltas were {deltas}"
            )
            notes.append(f"{row.name}: by fold, the {chosen} and the epochs {epochs}.")
    legend = (
        "= is the best, or statistically tied with it. oracle picks epochs on test labels, and never ranks."
    )
    if any(row.variant for row in table.rows):
        notes.append("Variants never rank, because picking the best of them would use the test labels.")
    if any(row.standing.apart and row.labels != "test" for row in table.rows):
        notes.append("Only rows that saw no label rank. `vsbench compare A B` tests any two rows.")
    if any(row.reads_query for row in table.rows):
        notes.append("Rows that read the query answer another question, so they rank apart, from Q1.")
    headings = ["#", "method", *(columns[name] for name in shown)]
    return TextTable(table.title, headings, rows, [*notes, *table.notes, legend], 2, findings(table))


def _details(table: Table, title: str, names: Sequence[str]) -> TextTable:
    def cell(row: Row, name: str) -> str:
        value = table.figure(row, name)
        return str(value) if name in ("seeds", "folds") and value else number(value, name)

    rows = [[row_title(row), *(cell(row, name) for name in names)] for row in table.rows]
    headings = ["method", *(name.replace("_", " ") for name in names)]
    return TextTable(title, headings, [row for row in rows if any(row[1:])])


def _tests(table: Table) -> TextTable:
    task = table.task
    metrics = [metric for metric in task.contested if any(row.has(metric) for row in table.rows)]
    headings, rows = ["method"], [[row_title(row)] for row in table.rows]
    for metric in metrics:
        headings += [f"{task.headings[metric]} 95%", f"{task.headings[metric]} p"]
        for row, cells in zip(table.rows, rows, strict=True):
            p_value = table.figure(row, task.column(metric, "p_value"))
            cells += [interval(table, row, metric), number(p_value, "p_value")]
    title = "Intervals, and paired tests against each metric's best row"
    return TextTable(title, headings, [row for row in rows if any(row[1:])])


def other_metrics(table: Table) -> list[TextTable]:
    """The metrics beyond the main ones, with their intervals, a few in each table so that it fits a page."""
    known = [
        name
        for name in table.metrics
        if name not in table.task.headings and any(row.has(name) for row in table.rows)
    ]
    found = []
    for names in (known[first : first + SIDE_BY_SIDE] for first in range(0, len(known), SIDE_BY_SIDE)):
        headings = ["method", *(each for name in names for each in (table.metrics[name], "95%"))]
        rows = [
            [
                row_title(row),
                *(
                    each
                    for name in names
                    for each in (number(table.figure(row, name), name), interval(table, row, name))
                ),
            ]
            for row in table.rows
        ]
        metrics = metrics_of(table.task)
        notes = [
            f"{table.metrics[name]}: {metrics[name].description}"
            for name in names
            if metrics[name].description
        ]
        title = listing([table.metrics[name] for name in names])
        found.append(TextTable(title, headings, [row for row in rows if any(row[1:])], notes))
    return found


def categories(table: Table) -> TextTable:
    """The first metric on each category. It has no rows if the dataset has none."""
    first, heading = next(iter(table.metrics.items()))
    rows = [
        [
            row_title(row),
            *(
                number(row.scores.on_items(keys).mean(first), first, brief=True)
                for keys in table.categories.values()
            ),
        ]
        for row in table.rows
    ]
    note = "A category has few videos, so these are rough. `compare --per-category` gives every metric."
    return TextTable(
        f"{heading} by category", ["method", *table.categories], [row for row in rows if any(row[1:])], [note]
    )


def per_category(table: Table, metrics: Mapping[str, str]) -> TextTable:
    first, *others = [name for name in metrics if any(row.has(name) for row in table.rows)] or metrics
    rows = [
        [
            *(row_title(row), category, str(len(part.scores.keys))),
            *(number(part.mean(first), first), interval(table, part, first)),
            *(number(part.mean(name), name) for name in others),
        ]
        for row in table.rows
        for category, part in table.by_category(row)
    ]
    headings = ["method", "category", "videos", metrics[first], "95%", *(metrics[name] for name in others)]
    return TextTable(f"Each category: {table.title}", headings, rows, text_columns=2)


def details(table: Table) -> list[TextTable]:
    tables = [
        _tests(table),
        *other_metrics(table),
        categories(table),
        _details(table, "Runs and choices, by fold and then seed", ["seeds", "folds", *CHOICES]),
        _details(table, "Cost of one training, and of one prediction", [*COST, "hardware"]),
        _details(table, "Stability of the test curve", STABILITY),
    ]
    return [text for text in tables if text.rows]


def per_video(table: Table, metrics: Mapping[str, str]) -> TextTable:
    rows = [
        [row_title(row), table.caption(key), str(fold), *(number(values[name], name) for name in metrics)]
        for row in table.rows
        for fold, key, values in row.scores.by_item(metrics)
    ]
    headings = ["method", "video", "fold", *metrics.values()]
    return TextTable(f"Each video: {table.title}", headings, rows, text_columns=2)


def difference(table: Table, metrics: Mapping[str, str]) -> TextTable:
    pairs = [each for each in table.pairs if each.metric in metrics]
    rows = []
    for each in pairs:
        mean, low, high = (
            number(value, each.metric, "+") for value in (each.difference, each.low, each.high)
        )
        rows.append([metrics[each.metric], mean, low and f"{low} to {high}", number(each.p_value, "p_value")])
    largest = sorted(pairs[0].by_item.items(), key=lambda item: -abs(item[1]))[:MOST_DIFFERENT]
    videos = ", ".join(f"{table.caption(key)} ({gap:+.1f})" for key, gap in largest)
    notes = [f"They differ most in {rows[0][0]} on {videos}."]
    if math.isnan(pairs[0].p_value):
        notes.append(f"An interval and a test need at least {FEWEST_UNITS} videos.")
    elif single := [row.name for row in table.paired_rows if row.single_run]:
        notes.append(f"There is only one run of {listing(single)}, so another seed might change the outcome.")
    title = f"Paired: {' minus '.join(row.name for row in table.paired_rows)}"
    return TextTable(title, ["", "difference", "95%", "p"], rows, notes)


def text_tables(board: Leaderboard, table: Table, everything: bool = True) -> list[TextTable]:
    shown = shown_metrics(board, table)
    found = [standings(table, shown)]
    found += [difference(table, table.metrics if everything else shown)] if table.pairs else []
    found += details(table) if everything else []
    found += [per_category(table, shown)] if board.per_category and table.categories else []
    return found + ([per_video(table, shown)] if board.per_video else [])


def all_text_tables(board: Leaderboard) -> list[TextTable]:
    return [text for table in board.complete.tables for text in text_tables(board, table)]
