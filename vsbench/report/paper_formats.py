"""Writes a paper's table as LaTeX, Markdown or CSV."""

from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any

import pandas as pd

from vsbench.io.spreadsheets import csv_text
from vsbench.report.exports import escape_markdown, markdown_grid
from vsbench.report.latex import document, escape_latex
from vsbench.report.paper_table import Cell, PaperTable

_ARROWS = {"higher": " \u2191", "lower": " \u2193"}
_LATEX_ARROWS = {"higher": r"\rlap{$\uparrow$}", "lower": r"\rlap{$\downarrow$}"}
_SYMBOLS = {"tau": r"$\tau$", "rho": r"$\rho$"}


def to_dataframe(paper: PaperTable) -> pd.DataFrame:
    """Unrounded. Each of the table's columns gives three: the mean, the SD, and its mark."""
    headings = [f"{table.title}: {name}" for table, columns, *_ in paper.groups for name in columns]
    records = []
    for block, lines in paper.blocks.items():
        for line in lines:
            record: dict[str, Any] = {"block": block.title, "method": line.name}
            for heading, cell in zip(headings, line.cells, strict=True):
                record |= {heading: cell.mean, f"{heading} sd": cell.sd, f"{heading} mark": cell.standing}
            records.append(record | {"notes": " ".join([block.note, *line.notes]).strip()})
    return pd.DataFrame(records)


def to_markdown(paper: PaperTable) -> str:
    def raised(marks: str) -> str:
        return marks and f"<sup>{marks}</sup>"

    def figure(cell: Cell) -> str:
        (mean, sd), stress = cell.rounded(), {"best": "**", "tied": "*"}.get(cell.standing, "")
        return f"{stress}{mean}{stress}{sd and f' ± {sd}'}{_ARROWS.get(cell.standing, '')}"

    headings = [
        "<br>".join(map(escape_markdown, filter(None, [*group.titles, heading])))
        for group in paper.groups
        for heading in group.columns.values()
    ]
    rows = [
        [escape_markdown(name) + raised(marks), *map(figure, cells)]
        if cells
        else [f"**{name}**{raised(marks)}", *[""] * len(headings)]
        for name, marks, cells in paper.marked()
    ]
    notes = [f"{raised(paper.marks([note]))} {escape_markdown(note)}" for note in paper.footnotes]
    legend = map(escape_markdown, paper.legend("Italic"))
    return "\n\n".join([markdown_grid(["Method", *headings], rows), *legend, *notes]) + "\n"


def _latex_cell(cell: Cell) -> str:
    """A missing SD keeps its room and a minus sign takes none, so that the means of a column line up."""
    mean, sd = cell.rounded()
    if not mean:
        return "--"
    mean = {"best": r"\textbf{%s}", "tied": r"\underline{%s}"}.get(cell.standing, "%s") % mean
    spread = rf"{{\scriptsize$\,\pm$\,{sd or Cell(cell.column, 0).rounded()[0]}}}"
    arrow = _LATEX_ARROWS.get(cell.standing, "")
    return mean.replace("-", r"\llap{$-$}") + (spread + arrow if sd else rf"{arrow}\phantom{{{spread}}}")


def _latex_heading(paper: PaperTable) -> Iterator[str]:
    spans = [len(group.columns) for group in paper.groups]
    for titles in filter(any, zip(*(group.titles for group in paper.groups), strict=True)):
        for span, title in zip(spans, titles, strict=True):
            yield rf"& \multicolumn{{{span}}}{{c}}{{{escape_latex(title)}}}"
        yield r"\\"
    for span, end in zip(spans, accumulate(spans), strict=True):
        yield rf"\cmidrule(lr){{{end - span + 2}-{end + 1}}}"
    headings = [heading for group in paper.groups for heading in group.columns.values()]
    yield " & ".join(["Method", *(_SYMBOLS.get(each) or escape_latex(each) for each in headings)]) + r" \\"


def to_latex(paper: PaperTable) -> str:
    def raised(marks: str) -> str:
        return marks and rf"\textsuperscript{{{marks}}}"

    rows, columns = [], sum(len(group.columns) for group in paper.groups)
    for name, marks, cells in paper.marked():
        label = escape_latex(name) + raised(marks)
        if cells:
            rows.append(" & ".join([rf"\quad {label}", *map(_latex_cell, cells)]) + r" \\")
        else:
            rows.append(rf"\midrule\multicolumn{{{1 + columns}}}{{l}}{{\itshape {label}}} \\")
    notes = [escape_latex(note) for note in paper.legend("Underlined")]
    notes += [raised(paper.marks([note])) + escape_latex(note) for note in paper.footnotes]
    lines = [
        r"\par\begingroup\centering\small",
        rf"\sbox0{{\begin{{tabular}}{{l{'c' * columns}}}\toprule",
        *_latex_heading(paper),
        *rows,
        r"\bottomrule\end{tabular}}",
        "% A table that is too wide shrinks to fit, and the notes are as wide as the table.",
        r"\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi",
        r"\edef\vsbenchwidth{\the\wd0}\usebox0\par\smallskip",
        r"\parbox{\vsbenchwidth}{\scriptsize\raggedright",
        *(rf"{note}\par" for note in notes),
        r"}\par\endgroup",
    ]
    millimetres = 60 + 5 * len(rows) + 6 * len(notes)
    return document(lines, "booktabs,graphicx", f"paperwidth=210mm,paperheight={millimetres}mm")


FORMATS: dict[str, Callable[[PaperTable], str]] = {
    ".tex": to_latex,
    ".md": to_markdown,
    ".csv": lambda paper: csv_text(to_dataframe(paper)),
}
