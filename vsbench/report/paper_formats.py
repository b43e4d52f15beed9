"""Writes a paper's table as LaTeX, Markdown or CSV."""

from collections.abc import Callable
from itertools import accumulate
from typing import Any

import pandas as pd

from vsbench.report.exports import csv_text, escape_markdown, markdown_grid
from vsbench.report.latex import document, escape_latex
from vsbench.report.paper_table import Cell, PaperTable

_SYMBOLS = {"tau": r"$\tau$", "rho": r"$\rho$"}


def to_dataframe(paper: PaperTable) -> pd.DataFrame:
    """Unrounded. Each of the table's columns gives three: the mean, the SD, and "best" or "tied"."""
    headings = [f"{table.title}: {name}" for table, columns in paper.groups for name in columns]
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
        return f"{stress}{mean}{stress}{sd and f' ± {sd}'}"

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


def to_latex(paper: PaperTable) -> str:
    """Each figure takes two columns, so that means line up whether or not an SD follows."""

    def raised(marks: str) -> str:
        return marks and rf"\textsuperscript{{{marks}}}"

    def figure(cell: Cell) -> str:
        mean, sd = (text.replace("-", "$-$") for text in cell.rounded())
        stress = {"best": r"\textbf", "tied": r"\underline"}.get(cell.standing)
        return (
            (f"{stress}{{{mean}}}" if stress else mean or "--")
            + " & "
            + (sd and rf"{{\scriptsize$\,\pm$\,{sd}}}")
        )

    def across(span: int, text: str, side: str = "c") -> str:
        return rf"\multicolumn{{{span}}}{{{side}}}{{{text}}}"

    spans = [2 * len(group.columns) for group in paper.groups]
    rows = [
        " & ".join(["", *map(across, spans, map(escape_latex, titles))]) + r" \\"
        for titles in zip(*(group.titles for group in paper.groups), strict=True)
        if any(titles)
    ]
    rows += [
        rf"\cmidrule(lr){{{end - span + 2}-{end + 1}}}"
        for span, end in zip(spans, accumulate(spans), strict=True)
    ]
    headings = [
        _SYMBOLS.get(each) or escape_latex(each) for group in paper.groups for each in group.columns.values()
    ]
    rows.append(" & ".join(["Method", *(across(2, heading) for heading in headings)]) + r" \\")
    for name, marks, cells in paper.marked():
        if cells:
            rows.append(
                " & ".join([rf"\quad {escape_latex(name)}{raised(marks)}", *map(figure, cells)]) + r" \\"
            )
        else:
            rows += [r"\midrule", across(1 + sum(spans), rf"\textit{{{name}}}{raised(marks)}", "l") + r" \\"]
    notes = [escape_latex(note) for note in paper.legend("Underlined")]
    notes += [raised(paper.marks([note])) + escape_latex(note) for note in paper.footnotes]
    lines = [
        r"\par\begingroup\centering\small",
        rf"\sbox0{{\begin{{tabular}}{{l{'r@{}l' * len(headings)}}}",
        r"\toprule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi % shrink a table that is too wide",
        r"\edef\vsbenchwidth{\the\wd0}\usebox0\par\smallskip",
        r"\parbox{\vsbenchwidth}{\scriptsize\raggedright",
        *(rf"{note}\par" for note in notes),
        r"}\par\endgroup",
    ]
    height = 50 + 4 * len(rows) + 12 * len(notes)
    return document(lines, "booktabs,graphicx", f"paperwidth=210mm,paperheight={height}mm")


FORMATS: dict[str, Callable[[PaperTable], str]] = {
    ".tex": to_latex,
    ".md": to_markdown,
    ".csv": lambda paper: csv_text(to_dataframe(paper)),
}
