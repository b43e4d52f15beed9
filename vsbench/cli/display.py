"""Prints tables to standard output."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Column, Table

if TYPE_CHECKING:
    from vsbench.report.leaderboard import Report


def console(stderr: bool = False) -> Console:
    """One that never reads users' text as markup."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_table(
    title: str, headings: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int
) -> None:
    columns = [
        Column(heading, overflow="fold")
        if index < text_columns
        else Column(heading, justify="right", no_wrap=True)
        for index, heading in enumerate(headings)
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for row in rows:
        table.add_row(*row)
    if title:
        console().print(title, style="bold")
    console().print(table)


def print_report(report: Report) -> None:
    from vsbench.report.sheets import sheets

    for table in report.tables:
        for sheet in sheets(report, table, everything=False):
            print_table(sheet.title, sheet.headings, sheet.rows, sheet.text_columns)
            console().print(*sheet.notes, "", sep="\n", style="dim")
