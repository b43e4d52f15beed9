"""One self-contained HTML page."""

import base64
import io
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
from matplotlib.figure import Figure

from vsbench.io.files import natural_key
from vsbench.leaderboard.tables import Leaderboard, Table
from vsbench.report import plots
from vsbench.report.text import row_title, text_tables


def _picture(figure: Figure) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=110, metadata={"Software": None})
    return f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"


def _items(table: Table) -> Iterator[dict[str, Any]]:
    """A picture or text for each test item, showing what each row predicted in its first job on that item."""
    assert table.scorer
    predictions: dict[str, dict[str, Any]] = {}
    rows = [row for row in table.rows if row.kind != "reference"]
    for row in rows if any(row.chosen for row in rows) else table.rows:
        for job, scored in row.chosen.items():
            for key, each in zip(scored.items, table.scorer.store.read(job).predictions, strict=True):
                predictions.setdefault(key, {}).setdefault(row_title(row), each[scored.chosen])
    for key in sorted(predictions, key=natural_key):
        figure = Figure()
        lines = table.scorer.judge.show(key, predictions[key], figure)
        yield {"key": table.caption(key), "lines": lines, "picture": None if lines else _picture(figure)}


def _section(board: Leaderboard, table: Table) -> dict[str, Any]:
    standings, *others = text_tables(board, table)
    section: dict[str, Any] = {"standings": standings, "others": others}
    if table.scorer and any(row.items for row in table.rows):
        heading = next(iter(table.task.metrics.values()))
        drawn = ((row, plots.curves(row, table.scorer.store, heading)) for row in table.rows)
        section["intervals"] = _picture(plots.intervals(table))
        section["curves"] = [(row_title(row), _picture(figure)) for row, figure in drawn if figure]
        section["videos"] = list(_items(table))
    return section


def render(board: Leaderboard) -> str:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    template = jinja2.Environment(loader=loader, autoescape=True).get_template("page.html")
    with matplotlib.rc_context({"text.parse_math": False, "font.size": 8}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        return template.render(sections=[_section(board, table) for table in board.tables])
