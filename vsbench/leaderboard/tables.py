"""A leaderboard is a list of tables. Each is a group of requests, with its rows scored and ranked."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from vsbench.leaderboard.columns import Column, columns
from vsbench.leaderboard.groups import Group
from vsbench.leaderboard.rows import Paired, Row


@dataclass(frozen=True, eq=False)
class Table(Group):
    rows: Sequence[Row] = ()
    paired_rows: Sequence[Row] = ()
    pairs: Sequence[Paired] = ()
    """If just two rows were named, the first's figures minus the second's."""

    @classmethod
    def of(cls, group: Group, rows: Sequence[Row]) -> "Table":
        return cls(**{each.name: getattr(group, each.name) for each in fields(group)}, rows=rows)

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
