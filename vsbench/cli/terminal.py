"""Prints tables to standard output."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Column, Table

if TYPE_CHECKING:
    from vsbench.leaderboard.tables import Leaderboard


def console(stderr: bool = False) -> Console:
    """A console that prints users' text as it is, and never as rich markup."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_table(
    title: str, headings: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int
) -> None:
    columns = [Column(heading, overflow="fold") for heading in headings[:text_columns]]
    columns += [Column(heading, justify="right", no_wrap=True) for heading in headings[text_columns:]]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for row in rows:
        table.add_row(*row)
    widths = [max(map(cell_len, column)) for column in zip(headings, *rows, strict=True)]
    if sum(widths) + 2 * (len(widths) - 1) > console().width:  # close the gaps before any name is wrapped
        table.padding = 0
    if title:
        console().print(title, style="bold")
    console().print(table)


def print_leaderboard(board: Leaderboard) -> None:
    from vsbench.report.text import text_tables

    for table in board.shown.tables:
        for text in text_tables(board, table, everything=False):
            print_table(text.title, text.headings, text.rows, text.text_columns)
            for finding in text.findings:
                console().print(finding)
            console().print(*text.notes, "", sep="\n", style="dim")
