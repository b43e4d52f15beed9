"""A paper's table: methods down the side, and a group of columns for each protocol and set of features."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from vsbench.core.registry import get_method
from vsbench.io.errors import UserError, unknown
from vsbench.leaderboard.columns import COST
from vsbench.leaderboard.ranking import paired
from vsbench.leaderboard.rows import Row
from vsbench.leaderboard.tables import Leaderboard, Table
from vsbench.planning.grids import departures, value_order
from vsbench.report.blocks import BLOCKS, Block, block_of, caveats
from vsbench.report.text import number, standing

DEFAULT, ABLATED = Block("Default settings"), Block("Variants")


class Cell(NamedTuple):
    column: str
    mean: float = math.nan
    sd: float = math.nan
    standing: str = ""
    """Either "best" or "tied", or in an ablation table "higher" or "lower" than the default row."""

    def rounded(self) -> tuple[str, str]:
        """A row whose seeds all agree exactly has no SD to show."""
        return number(self.mean, self.column, brief=True), number(self.sd or None, self.column, brief=True)


class ColumnGroup(NamedTuple):
    """The columns of one of the leaderboard's tables, with their headings."""

    table: Table
    columns: dict[str, str]
    name: str
    """The protocol's, or the text that the user gave it."""
    default: Row | None = None
    """In an ablation table, the row that the others are tested against."""

    @property
    def titles(self) -> list[str]:
        """The protocol, the features, and anything else that the reader must know, each on a line."""
        table, splits = self.table, self.table.protocol.splits
        remarks = ["SYNTHETIC data" * table.synthetic, splits and f"splits of {splits}", table.difference]
        remarks += [f"NOT STANDARD: {'; '.join(table.departures)}"] * bool(table.departures)
        return [self.name, table.features, ", ".join(filter(None, remarks))]

    def cells(self, row: Row | None) -> Iterator[Cell]:
        for name in self.columns:
            if row and (mean := self.table.figure(row, name)) is not None:
                sd = self.table.figure(row, self.table.task.column(name, "sd"))
                yield Cell(name, mean, math.nan if sd is None else sd, self._mark(row, name))
            else:
                yield Cell(name)

    def _mark(self, row: Row, column: str) -> str:
        if not self.default:
            return standing(self.table, row, column)
        variants = [
            each
            for each in self.table.rows
            if each.method == self.default.method and each is not self.default
        ]
        pair = (
            row in variants
            and column in self.table.metrics
            and paired(row, self.default, column, len(variants))
        )
        return ("higher" if pair.difference > 0 else "lower") if pair and pair.significant else ""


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
        marks = f"Bold is the best ranked row of a column. {tie} rows are tied with it"
        tests = "all pairs of rows"
        if self.groups[0].default:
            marks = "An arrow marks a figure that is higher or lower than the default row's"
            tests = "the number of variants"
        legend = [
            f"Means over folds and seeds, with the SD over seeds where they differ. {marks} (paired t-test "
            f"over videos and seeds at the 5% level, with Bonferroni's correction for {tests})."
        ]
        if any(row.single_run for table, *_ in self.groups for row in table.rows):
            legend.append("For a row with one run, the test covers only the videos.")
        if any("oracle" in group.columns.values() for group in self.groups):
            legend.append("oracle picks each run's epoch on the test labels.")
        return legend + [f"{table.title}: {note}" for table, *_ in self.groups for note in table.notes]


def _letter(index: int) -> str:
    return chr(ord("a") + index % 26) * (1 + index // 26)


def _offered(table: Table) -> dict[str, str]:
    task = table.task
    return {**table.offered, f"{task.stem}_oracle": "oracle"} | {
        name: name.replace("_", " ") for name in COST
    }


def paper_table(
    board: Leaderboard,
    columns: Sequence[str],
    protocols: Sequence[str],
    labels: Mapping[str, str],
    ablated: str = "",
) -> PaperTable:
    """Without `columns`, each group has its task's main metrics. A column with no figure is left out.

    Groups stand in the order of `protocols`, and then of their titles. `labels` holds the texts to show for
    some rows, columns and protocols. `ablated` is a method whose rows are tested against its default row.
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
        if filled := {name: labels.get(name, headings[name]) for name in wanted if table.filled(name)}:
            title = labels.get(table.protocol.name, table.protocol.name)
            groups.append(
                ColumnGroup(table, filled, title, _default_row(table, ablated) if ablated else None)
            )
    if not groups:
        raise UserError(
            f"No row has a figure for {', '.join(columns) or 'any metric'}. See `vsbench compare`."
        )

    # The group with the most rows decides their order.
    found: dict[tuple[Block, str], dict[int, Row]] = {}
    for index, group in sorted(enumerate(groups), key=lambda each: -len(each[1].table.rows)):
        for row in group.table.rows:
            block = (DEFAULT if row is group.default else ABLATED) if row.method == ablated else block_of(row)
            found.setdefault((block, row.name), {})[index] = row
    known = [*(name for _, name in found), *offered, *(table.protocol.name for table in board.tables)]
    for name in labels.keys() - {*known}:
        raise unknown("row, column or protocol", name, known)
    blocks: dict[Block, list[Line]] = {block: [] for block in (DEFAULT, ABLATED, *BLOCKS)}
    for (block, name), rows in sorted(
        found.items(), key=lambda each: _settings_order(*each) if each[0][0] == ABLATED else []
    ):
        cells = [cell for index, group in enumerate(groups) for cell in group.cells(rows.get(index))]
        blocks[block].append(Line(labels.get(name, name), cells, _notes(groups, rows)))
    return PaperTable(groups, {block: lines for block, lines in blocks.items() if lines})


def _default_row(table: Table, method: str) -> Row:
    known = get_method(method)
    for row in (each for each in table.rows if each.method == method and each.chosen):
        assert row.request
        optional = row.request.streams.keys() & {*known.optional_streams}
        if not (
            optional
            or departures(known, row.request.settings, table.protocol)
            or "precision=" in row.settings
        ):
            return row
    raise UserError(f"{table.title} has no finished default row of {method} to test its variants against.")


def _settings_order(_: object, rows: Mapping[int, Row]) -> list[object]:
    """Variants stand in the order of their values, and never of their figures."""
    row = next(iter(rows.values()))
    names = [each.partition("=")[0] for each in row.settings.split()]
    return [(name, value_order(row.request.settings.get(name) if row.request else "")) for name in names]


def _notes(groups: Sequence[ColumnGroup], rows: dict[int, Row]) -> list[str]:
    """One line's notes. A note that holds for only some of its columns says which."""
    notes = []
    for index, row in rows.items():
        for note in caveats(row):
            everywhere = all(note in caveats(other) for other in rows.values())
            where = groups[index].table.title
            notes.append(f"{note[0].upper()}{note[1:]}." if everywhere else f"Under {where}: {note}.")
    return list(dict.fromkeys(notes))
