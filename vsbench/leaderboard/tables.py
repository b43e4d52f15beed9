"""A leaderboard is a list of tables. Each is a group of requests, with its rows scored and ranked."""

import math
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

from vsbench.leaderboard.columns import Column, columns
from vsbench.leaderboard.groups import Group
from vsbench.leaderboard.ranking import paired
from vsbench.leaderboard.rows import Paired, Row
from vsbench.leaderboard.scoring import with_metrics


@dataclass(frozen=True, eq=False)
class Table(Group):
    rows: Sequence[Row] = ()
    paired_rows: Sequence[Row] = ()
    """The two rows that were named, if just two were."""
    added: Sequence[str] = ()
    """The metrics that its rows have beyond the task's main ones."""

    @classmethod
    def of(cls, group: Group, rows: Sequence[Row]) -> "Table":
        return cls(**{each.name: getattr(group, each.name) for each in fields(group)}, rows=rows)

    @cached_property
    def metrics(self) -> dict[str, str]:
        """The heading of each metric that has been computed."""
        return {
            name: each for name, each in self.offered.items() if name in (*self.task.headings, *self.added)
        }

    def with_metrics(self, names: Container[str]) -> "Table":
        """The same table with those of these metrics that its task has."""
        if not (new := [name for name in self.offered if name in names and name not in self.metrics]):
            return self
        rows = {row: with_metrics(row, new, self.scorer) if self.scorer else row for row in self.rows}
        pair = [rows[row] for row in self.paired_rows]
        return replace(self, rows=list(rows.values()), paired_rows=pair, added=[*self.added, *new])

    @cached_property
    def pairs(self) -> list[Paired]:
        """The first of `paired_rows` minus the second, in each metric."""
        rows = self.paired_rows
        return [each for metric in self.metrics if rows and (each := paired(rows[0], rows[1], metric))]

    @cached_property
    def columns(self) -> dict[str, Column]:
        named = {
            row: {each.metric: each for each in self.pairs} for row in self.paired_rows[:1] if self.pairs
        }
        return columns(self.task, self.metrics, named)

    def figure(self, row: Row, column: str) -> Any:
        """None where the row has nothing in that column."""
        if row.kind == "quoted":
            return row.quoted.get(column)
        value = self.columns[column](row) if column in self.columns else None
        return None if isinstance(value, float) and math.isnan(value) else value

    def filled(self, column: str, rows: Sequence[Row] | None = None) -> bool:
        return any(self.figure(row, column) is not None for row in (self.rows if rows is None else rows))

    def by_category(self, row: Row) -> Iterator[tuple[str, Row]]:
        """The row on each category that it tested."""
        for category, keys in self.categories.items():
            if (part := row.on(keys)).scores.folds:
                yield category, part


@dataclass(frozen=True)
class Leaderboard:
    tables: Sequence[Table]
    per_video: bool = False
    per_category: bool = False
    columns: Sequence[str] = ()
    """Metrics to show beside the main ones, even in the terminal."""

    @property
    def shown(self) -> "Leaderboard":
        """With the metrics that the protocols and the user ask for."""
        tables = [each.with_metrics([*each.protocol.columns, *self.columns]) for each in self.tables]
        return replace(self, tables=tables)

    @cached_property
    def complete(self) -> "Leaderboard":
        """With every metric, as exports have them."""
        return replace(self, tables=[each.with_metrics(each.offered) for each in self.tables])
