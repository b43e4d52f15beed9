"""A leaderboard as a DataFrame, which the CSV and JSON exports are written from."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from vsbench.io.errors import warn
from vsbench.leaderboard.columns import CHOICES
from vsbench.leaderboard.provenance import row_provenance
from vsbench.leaderboard.rows import Row
from vsbench.leaderboard.tables import Leaderboard, Table

if TYPE_CHECKING:
    import pandas as pd

_COUNTS = ("seeds", "folds", "rank", "parameters", "multiply_adds", "score_bytes")


def _identity(table: Table, row: Row) -> dict[str, Any]:
    return {
        "method": row.method,
        "protocol": "quoted" if row.kind == "quoted" else table.protocol.name,
        "settings": row.settings,
        "features": row.quoted.get("features", table.features),
        "kind": row.kind,
        "streams": ",".join(row.request.streams) if row.request else "",
        "inputs": ",".join(row.request.raw_inputs) if row.request else "",
        "labels": row.labels,
        "variant": row.variant,
        "single_run": row.single_run,
    }


def _origin(table: Table) -> dict[str, Any]:
    protocol = table.protocol
    return {
        "synthetic": table.synthetic,
        "splits": protocol.splits,
        "departures": "; ".join(table.departures),
        "protocol_version": protocol.version,
        "data": table.data,
        "table": table.title,
    }


def _with_intervals(table: Table) -> Iterator[str]:
    for metric in table.metrics:
        yield from (metric, table.task.column(metric, "low"), table.task.column(metric, "high"))


def _records(board: Leaderboard) -> Iterator[dict[str, Any]]:
    for table in board.complete.tables:
        for row in table.rows:
            made = row_provenance(row.request, [each.provenance for each in row.chosen.values()])
            if board.per_video:
                for fold, key, values in row.scores.by_item(table.metrics):
                    own: dict[str, Any] = {"fold": fold, "video": key, "name": table.name_of(key)}
                    own |= {"category": table.category_of(key)} if table.categories else {}
                    own |= values | {"seeds": row.seeds}
                    yield _identity(table, row) | own | _origin(table) | made
            elif board.per_category:
                for category, part in table.by_category(row):
                    own = {"category": category, "videos": len(part.scores.keys)}
                    own |= {name: table.figure(part, name) for name in _with_intervals(table)}
                    yield _identity(table, row) | own | _origin(table) | made
            else:
                own = {name: table.figure(row, name) for name in table.columns} | {
                    "notes": "; ".join(row.notes)
                }
                first = next(iter(table.metrics))
                own |= {
                    f"{first}_{name}": row.scores.on_items(keys).mean(first)
                    for name, keys in table.categories.items()
                }
                yield _identity(table, row) | own | _origin(table) | made


def to_dataframe(board: Leaderboard) -> "pd.DataFrame":
    import pandas as pd

    table = pd.DataFrame(_records(board))
    for name in table.columns[table.isna().all()].difference([*CHOICES, "hardware", "all_settings"]):
        table[name] = table[name].astype(float)
    table = table.assign(**{name: table[name].round().astype("Int64") for name in _COUNTS if name in table})
    table.attrs["paired"] = [
        vars(each) | {"names": {key: own.name_of(key) for key in each.by_item}}
        for own in board.complete.tables
        for each in own.pairs
    ]
    return table


def to_python(board: Leaderboard) -> "pd.DataFrame":
    """What the Python functions return. A DataFrame has no place for a table's notes, so they are printed."""
    for note in dict.fromkeys(note for table in board.tables for note in table.notes):
        warn(note)
    return to_dataframe(board)
