"""A report as the text of each export format. Users' text stays text in all of them."""

import json
import re
from collections.abc import Callable

from vsbench.report.frames import frame
from vsbench.report.latex import to_latex
from vsbench.report.leaderboard import Report
from vsbench.report.sheets import all_sheets


def to_csv(report: Report) -> str:
    def inert(cell: object) -> object:
        """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
        return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell) else cell

    table = frame(report)
    text = table.select_dtypes(exclude=["number", "bool"]).columns
    return str(
        table.assign(**{name: table[name].map(inert) for name in text}).to_csv(
            index=False, lineterminator="\n"
        )
    )


def to_json(report: Report) -> str:
    table = frame(report).astype(object)
    return (
        json.dumps(table.where(table.notna(), None).to_dict("records"), indent=1, ensure_ascii=False) + "\n"
    )


def _markdown(text: str) -> str:
    plain = " ".join(text.split()).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"[\\`*\[\]|#~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", plain)


def to_markdown(report: Report) -> str:
    blocks = []
    for sheet in all_sheets(report):
        headings, *rows = ([_markdown(cell) for cell in row] for row in [sheet.headings, *sheet.rows])
        rule = [":--" if index < sheet.text_columns else "--:" for index in range(len(headings))]
        grid = "\n".join(f"| {' | '.join(row)} |" for row in [headings, rule, *rows])
        blocks += [f"### {_markdown(sheet.title)}", grid, *map(_markdown, sheet.notes)]
    return "\n\n".join(blocks) + "\n"


def to_html(report: Report) -> str:
    from vsbench.report.page import render

    return render(report)


FORMATS: dict[str, Callable[[Report], str]] = {
    ".csv": to_csv,
    ".json": to_json,
    ".md": to_markdown,
    ".tex": to_latex,
    ".html": to_html,
}
