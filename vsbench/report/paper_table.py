"""A paper's table: methods down the side, and a group of columns for each protocol and set of features."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from vsbench.io.errors import UserError, unknown
from vsbench.leaderboard.columns import COST
from vsbench.leaderboard.rows import Row
from vsbench.leaderboard.tables import Leaderboard, Table
from vsbench.report.blocks import BLOCKS, Block, block_of, caveats
from vsbench.report.text import number, standing


class Cell(NamedTuple):
    column: str
    mean: float = math.nan
    sd: float = math.nan
    standing: str = ""

    def rounded(self) -> tuple[str, str]:
        return number(self.mean, self.column, brief=True), number(self.sd, self.column, brief=True)


class ColumnGroup(NamedTuple):
    """The columns of one of the leaderboard's tables, with their headings."""

    table: Table
    columns: dict[str, str]

    @property
    def titles(self) -> list[str]:
        """The protocol, the features, and anything else that the reader must know, each on a line."""
        table, splits = self.table, self.table.protocol.splits
        remarks = ["SYNTHETIC data" * table.synthetic, splits and f"splits of {splits}", table.difference]
        remarks += [f"NOT STANDARD: {'; '.join(table.departures)}"] * bool(table.departures)
        return [table.protocol.name, table.features, ", ".join(filter(None, remarks))]

    def cells(self, row: Row | None) -> Iterator[Cell]:
        for name in self.columns:
            if row and (mean := self.table.figure(row, name)) is not None:
                sd = self.table.figure(row, self.table.task.column(name, "sd"))
                yield Cell(name, mean, math.nan if sd is None else sd, standing(self.table, row, name))
            else:
                yield Cell(name)


class Line(NamedTuple):
    name: str
    cells: list[Cell]
    notes: list[str]


@dataclass
class PaperTable:
    groups: list[ColumnGroup]
    blocks: dict[Block, list[Line]]
    footnotes: list[str] = field(default_factory=list)

    def marks(self, notes: Sequence[str]) -> str:
        """The letters of these notes. Each becomes a footnote when it is first marked."""
        self.footnotes += [note for note in notes if note not in self.footnotes]
        return ",".join(_letter(self.footnotes.index(note)) for note in notes)

    def marked(self) -> Iterator[tuple[str, str, list[Cell]]]:
        """Each block's title, which has no cells, and then its lines, with their footnotes' letters."""
        for block, lines in self.blocks.items():
            shared = [note for note in lines[0].notes if all(note in line.notes for line in lines)]
            note = " ".join([block.note, *shared]).strip()
            yield block.title, self.marks([note] if note else []), []
            for line in lines:
                yield line.name, self.marks([note for note in line.notes if note not in shared]), line.cells

    def legend(self, tie: str) -> list[str]:
        legend = [
            "Means over folds and seeds, with the SD over seeds where there are several. Bold is the best "
            f"ranked row of a column. {tie} rows are tied with it (paired t-test over videos and seeds at "
            "the 5% level, with Bonferroni's correction for all pairs of rows)."
        ]
        if any(row.single_run for table, _ in self.groups for row in table.rows):
            legend.append("For a row with one run, the test covers only the videos.")
        if any("oracle" in group.columns.values() for group in self.groups):
            legend.append("oracle picks each run's epoch on the test labels.")
        return legend + [f"{table.title}: {note}" for table, _ in self.groups for note in table.notes]


def _letter(index: int) -> str:
    return chr(ord("a") + index % 26) * (1 + index // 26)


def _offered(table: Table) -> dict[str, str]:
    task = table.task
    return {**table.offered, f"{task.stem}_oracle": "oracle"} | {
        name: name.replace("_", " ") for name in COST
    }


def paper_table(board: Leaderboard, columns: Sequence[str], protocols: Sequence[str]) -> PaperTable:
    """Without `columns`, each group has its task's main metrics. A column with no figure is left out.

    Groups stand in the order of `protocols`, and then of their titles.
    """
    places = {name: place for place, name in enumerate(protocols)}
    offered = [name for table in board.tables for name in _offered(table)]
    for name in columns:
        if name not in offered:
            raise UserError(
                f"{unknown('column', name, offered)} There are {', '.join(dict.fromkeys(offered))}."
            )
    groups = []
    for table in sorted(board.tables, key=lambda table: (places.get(table.protocol.name, 0), table.title)):
        headings = _offered(table)
        wanted = [
            name for name in columns or [*table.task.contested, *table.protocol.columns] if name in headings
        ]
        table = table.with_metrics(wanted)
        if filled := {name: headings[name] for name in wanted if table.filled(name)}:
            groups.append(ColumnGroup(table, filled))
    if not groups:
        raise UserError(
            f"No row has a figure for {', '.join(columns) or 'any metric'}. See `vsbench compare`."
        )

    # The group with the most rows decides their order.
    found: dict[tuple[Block, str], dict[int, Row]] = {}
    for index, group in sorted(enumerate(groups), key=lambda each: -len(each[1].table.rows)):
        for row in group.table.rows:
            found.setdefault((block_of(row), row.name), {})[index] = row
    blocks: dict[Block, list[Line]] = {block: [] for block in BLOCKS}
    for (block, name), rows in found.items():
        cells = [cell for index, group in enumerate(groups) for cell in group.cells(rows.get(index))]
        blocks[block].append(Line(name, cells, _notes(groups, rows)))
    return PaperTable(groups, {block: lines for block, lines in blocks.items() if lines})


def _notes(groups: Sequence[ColumnGroup], rows: dict[int, Row]) -> list[str]:
    """One line's notes. A note that holds for only some of its columns says which."""
    notes = []
    for index, row in rows.items():
        for note in caveats(row):
            everywhere = all(note in caveats(other) for other in rows.values())
            where = groups[index].table.title
            notes.append(f"{note[0].upper()}{note[1:]}." if everywhere else f"Under {where}: {note}.")
    return list(dict.fromkeys(notes))
