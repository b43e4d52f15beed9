"""A leaderboard as a DataFrame, which the CSV and JSON exports are written from."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from vsbench.api import Task
from vsbench.core.registry import headings_of
from vsbench.io.errors import warn
from vsbench.leaderboard.provenance import row_provenance
from vsbench.leaderboard.rows import Row
from vsbench.leaderboard.tables import Leaderboard, Table

if TYPE_CHECKING:
    import pandas as pd

CHOICES = ("chosen_deltas", "chosen_epochs")
COST = ("train_seconds", "parameters", "multiply_adds", "score_seconds", "score_bytes")
STABILITY = ("change", "tail_slope", "tail_volatility", "regret_auc", "monotonicity", "total_variation")
PAIRED = ("versus", "difference", "difference_low", "difference_high", "difference_p")
_COUNTS = ("seeds", "folds", "rank", "parameters", "multiply_adds", "score_bytes")


def _identity(table: Table, row: Row) -> dict[str, Any]:
    return {
        "method": row.method,
        "protocol": "quoted" if row.kind == "quoted" else table.protocol.name,
        "settings": row.settings,
        "features": row.figures.get("features", table.features),
        "kind": row.kind,
        "streams": ",".join(row.request.streams) if row.request else "",
        "labels": row.labels,
        "uses_test_labels": row.uses_test_labels,
        "variant": row.variant,
        "single_run": row.single_run,
    }


def _origin(table: Table) -> dict[str, Any]:
    protocol = table.protocol
    return {
        "synthetic": table.synthetic,
        "splits": protocol.splits,
        "protocol_version": protocol.version,
        "data": table.data,
        "table": table.title,
    }


def _other_statistics(task: Task) -> Iterator[str]:
    """The columns that the first metric has, for each other metric. Only main metrics are tested."""
    for metric in list(headings_of(task))[1:]:
        tests = ("p_value", "tied_with_best") if metric in task.contested else ()
        yield from (task.column(metric, name) for name in ("sd", "low", "high", *tests))


def _with_intervals(table: Table) -> Iterator[str]:
    for metric in table.metrics:
        yield from (metric, table.task.column(metric, "low"), table.task.column(metric, "high"))


def _records(board: Leaderboard) -> Iterator[dict[str, Any]]:
    for table in board.tables:
        derived = [f"{table.task.stem}_{name}" for name in ("sd", "oracle", "low", "high")]
        names = ["seeds", "folds", *table.task.metrics, *derived, "rank", "tied_with_best", "p_value"]
        names += [name for name in table.metrics if name not in table.task.metrics]
        names += [*CHOICES, *COST, *STABILITY, "hardware", "all_settings", *_other_statistics(table.task)]
        tested = table.metrics if table.pairs else table.task.contested
        names += [table.task.column(metric, name) for metric in tested for name in PAIRED]
        for row in table.rows:
            made = row_provenance(row.request, [each.provenance for each in row.chosen.values()])
            if board.per_video:
                for fold, key, values in row.scores.by_item(table.metrics):
                    own: dict[str, Any] = {"fold": fold, "video": key, "name": table.name_of(key)}
                    own |= {"category": table.category_of(key)} if table.categories else {}
                    own |= values | {"seeds": row.figures.get("seeds")}
                    yield _identity(table, row) | own | _origin(table) | made
            elif board.per_category:
                for category, part in table.by_category(row):
                    own = {"category": category, "videos": part.figures["videos"]}
                    own |= {name: part.figures.get(name) for name in _with_intervals(table)}
                    yield _identity(table, row) | own | _origin(table) | made
            else:
                own = {name: row.figures.get(name) for name in names} | {"notes": "; ".join(row.notes)}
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
        for own in board.tables
        for each in own.pairs
    ]
    return table


def to_python(board: Leaderboard) -> "pd.DataFrame":
    """What the Python functions return. A DataFrame has no place for a table's notes, so they are printed."""
    for note in dict.fromkeys(note for table in board.tables for note in table.notes):
        warn(note)
    return to_dataframe(board)
