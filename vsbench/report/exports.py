"""Writes a report in the format that a file's suffix names. Users' text stays text in each."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path

from vsbench.errors import UserError
from vsbench.files import check_output, write_whole
from vsbench.report.frames import frame
from vsbench.report.leaderboard import Report
from vsbench.report.sheets import Sheet, sheets


def _all_sheets(report: Report) -> Iterator[Sheet]:
    return (sheet for table in report.tables for sheet in sheets(report, table))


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
    for sheet in _all_sheets(report):
        headings, *rows = ([_markdown(cell) for cell in row] for row in [sheet.headings, *sheet.rows])
        rule = [":--" if index < sheet.text_columns else "--:" for index in range(len(headings))]
        grid = "\n".join(f"| {' | '.join(row)} |" for row in [headings, rule, *rows])
        blocks += [f"### {_markdown(sheet.title)}", grid, *map(_markdown, sheet.notes)]
    return "\n\n".join(blocks) + "\n"


_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
}
_STANDALONE = r"""% Compile this file by itself, or \input it into a document that loads booktabs.
\expandafter\ifx\csname @nodocument\endcsname\relax\def\vsbenchend{}\else
\documentclass{article}\usepackage{booktabs}\usepackage[landscape,margin=15mm]{geometry}\begin{document}
\def\vsbenchend{\end{document}}\fi
"""
_LATEX_ROWS = 32


def _latex(text: str) -> str:
    def one(character: str) -> str:
        accented = character < "\u0100" and len(unicodedata.normalize("NFD", character)) == 2
        if character.isprintable() and (character.isascii() or accented):
            return _LATEX.get(character, character)
        # XeLaTeX and LuaLaTeX take the character itself. pdfLaTeX would stop, so it gets the code point.
        own = character if character.isprintable() else ""
        return rf"\ifdefined\Umathchar {own}\else{{[}}U+{ord(character):04X}]\fi{{}}"

    return "".join(map(one, " ".join(text.split())))


def to_latex(report: Report) -> str:
    lines = [_STANDALONE]
    for sheet in _all_sheets(report):
        headings, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in [sheet.headings, *sheet.rows])
        layout = ("l" * sheet.text_columns).ljust(len(sheet.headings), "r")
        for first in range(0, len(rows), _LATEX_ROWS):  # a table can't break across pages
            lines += [r"\begin{center}\small", rf"\textbf{{{_latex(sheet.title)}}}\par\nopagebreak\smallskip"]
            lines += [rf"\begin{{tabular}}{{{layout}}}", r"\toprule", headings, r"\midrule"]
            lines += [*rows[first : first + _LATEX_ROWS], r"\bottomrule", r"\end{tabular}"]
            lines += [
                *(rf"\par{{\footnotesize {_latex(note)}}}" for note in sheet.notes),
                r"\end{center}",
                "",
            ]
    return "\n".join([*lines, r"\vsbenchend", ""])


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


def check_format(path: Path) -> None:
    check_output(path)
    if path.suffix.lower() not in FORMATS:
        raise UserError(
            f"Can't tell a format from the name {path.name}. End it in one of {', '.join(FORMATS)}."
        )


def export(report: Report, path: Path) -> None:
    write_whole(path, FORMATS[path.suffix.lower()](report))
