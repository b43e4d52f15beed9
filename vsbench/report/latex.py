"""A leaderboard as LaTeX booktabs tables, which compile whatever text they hold."""

import unicodedata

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
}
_STANDALONE = r"""% Compile this file by itself, or \input it into a document that loads booktabs.
\expandafter\ifx\csname @nodocument\endcsname\relax\def\vsbenchend{}\else
\documentclass{article}\usepackage{booktabs}\usepackage[landscape,margin=15mm]{geometry}\begin{document}
\def\vsbenchend{\end{document}}\fi
"""
_ROWS = 32


def _latex(text: str) -> str:
    def one(character: str) -> str:
        accented = character < "\u0100" and len(unicodedata.normalize("NFD", character)) == 2
        if character.isprintable() and (character.isascii() or accented):
            return _ESCAPES.get(character, character)
        # XeLaTeX and LuaLaTeX take the character itself. pdfLaTeX would stop, so it gets the code point.
        own = character if character.isprintable() else ""
        return rf"\ifdefined\Umathchar {own}\else{{[}}U+{ord(character):04X}]\fi{{}}"

    return "".join(map(one, " ".join(text.split())))


def to_latex(board: Leaderboard) -> str:
    lines = [_STANDALONE]
    for text in all_text_tables(board):
        headings, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in [text.headings, *text.rows])
        layout = ("l" * text.text_columns).ljust(len(text.headings), "r")
        for first in range(0, len(rows), _ROWS):  # a table can't break across pages
            lines += [r"\begin{center}\small", rf"\textbf{{{_latex(text.title)}}}\par\nopagebreak\smallskip"]
            lines += [rf"\begin{{tabular}}{{{layout}}}", r"\toprule", headings, r"\midrule"]
            lines += [*rows[first : first + _ROWS], r"\bottomrule", r"\end{tabular}"]
            lines += [rf"\par{{\footnotesize {_latex(note)}}}" for note in text.notes]
            lines += [r"\end{center}", ""]
    return "\n".join([*lines, r"\vsbenchend", ""])
