"""A leaderboard as LaTeX booktabs tables, which compile whatever text they hold."""

import unicodedata
from collections.abc import Sequence

from vsbench.leaderboard.tables import Leaderboard
from vsbench.report.text import all_text_tables

_ESCAPES = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    '"': r"\texttt{\char34}",
}
_ROWS = 32


def escape_latex(text: str) -> str:
    def one(character: str) -> str:
        accented = character < "\u0100" and len(unicodedata.normalize("NFD", character)) == 2
        if character.isprintable() and (character.isascii() or accented):
            return _ESCAPES.get(character, character)
        # XeLaTeX and LuaLaTeX take the character itself. pdfLaTeX would stop, so it gets the code point.
        own = character if character.isprintable() else ""
        return rf"\ifdefined\Umathchar {own}\else{{[}}U+{ord(character):04X}]\fi{{}}"

    return "".join(map(one, " ".join(text.split())))


def document(lines: Sequence[str], packages: str, geometry: str) -> str:
    """A file that compiles by itself, and that gives only `lines` when another document inputs it."""
    head = [
        rf"% Compile this file by itself, or \input it into a document that has \usepackage{{{packages}}}.",
        r"\expandafter\ifx\csname @nodocument\endcsname\relax\def\vsbenchend{}\else",
        rf"\documentclass{{article}}\usepackage{{{packages}}}\usepackage[{geometry},margin=15mm]{{geometry}}",
        r"\begin{document}\def\vsbenchend{\end{document}}\fi",
    ]
    return "\n".join([*head, *lines, r"\vsbenchend", ""])


def to_latex(board: Leaderboard) -> str:
    lines = []
    for text in all_text_tables(board):
        headings, *rows = (" & ".join(map(escape_latex, row)) + r" \\" for row in [text.headings, *text.rows])
        layout = ("l" * text.text_columns).ljust(len(text.headings), "r")
        for first in range(0, len(rows), _ROWS):  # a table can't break across pages
            lines += [
                r"\begin{center}\small",
                rf"\textbf{{{escape_latex(text.title)}}}\par\nopagebreak\smallskip",
            ]
            lines += [rf"\begin{{tabular}}{{{layout}}}", r"\toprule", headings, r"\midrule"]
            lines += [*rows[first : first + _ROWS], r"\bottomrule", r"\end{tabular}"]
            lines += [rf"\par{{\footnotesize {escape_latex(note)}}}" for note in text.findings + text.notes]
            lines += [r"\end{center}", ""]
    return document(lines, "booktabs", "landscape")
