"""The export formats. Each escapes users' text, so that a name is never read as markup or a formula."""

import json
import re
from collections.abc import Callable, Sequence

from vsbench.io.spreadsheets import csv_text
from vsbench.leaderboard.tables import Leaderboard
from vsbench.report.latex import to_latex
from vsbench.report.records import to_dataframe
from vsbench.report.text import all_text_tables


def to_csv(board: Leaderboard) -> str:
    return csv_text(to_dataframe(board))


def to_json(board: Leaderboard) -> str:
    table = to_dataframe(board).astype(object)
    records = table.where(table.notna(), None).to_dict("records")
    return json.dumps(records, indent=1, ensure_ascii=False) + "\n"


def escape_markdown(text: str) -> str:
    plain = " ".join(text.split()).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"[\\`*\[\]|#~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", plain)


def markdown_grid(headings: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    rule = [":--" if index < text_columns else "--:" for index in range(len(headings))]
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, rule, *rows])


def to_markdown(board: Leaderboard) -> str:
    blocks = []
    for text in all_text_tables(board):
        headings, *rows = ([escape_markdown(cell) for cell in row] for row in [text.headings, *text.rows])
        grid = markdown_grid(headings, rows, text.text_columns)
        blocks += [
            f"### {escape_markdown(text.title)}",
            grid,
            *map(escape_markdown, text.findings + text.notes),
        ]
    return "\n\n".join(blocks) + "\n"


def to_html(board: Leaderboard) -> str:
    from vsbench.report.page import render

    return render(board)


FORMATS: dict[str, Callable[[Leaderboard], str]] = {
    ".csv": to_csv,
    ".json": to_json,
    ".md": to_markdown,
    ".tex": to_latex,
    ".html": to_html,
}
