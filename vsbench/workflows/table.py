"""`vsbench table`: one table for a paper, with methods down the side and protocols across the top."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from vsbench.core.protocol_loader import load_protocols
from vsbench.core.registry import get_method
from vsbench.fitting.monitor import Monitor
from vsbench.io.errors import UserError
from vsbench.io.files import Location, as_list, format_for, write_atomically
from vsbench.report.paper_formats import FORMATS, to_dataframe
from vsbench.report.paper_table import paper_table
from vsbench.workflows.compare import leaderboard_for, named_inputs

KIND = "a paper's table"


def table(
    rows: str | Sequence[str] | None = (),
    protocol: Location | Sequence[Location] | None = None,
    data: Location | None = None,
    *,
    out: Location | Sequence[Location] | None = None,
    columns: str | Sequence[str] | None = (),
    ablation: bool = False,
    labels: Mapping[str, str] | None = None,
    splits: Location | None = None,
    runs: Location = "runs",
    published: bool = False,
    monitor: Monitor | None = None,
) -> pd.DataFrame:
    """Write the table as .tex, .md or .csv, and return it. The options are those of `vsbench table`."""
    writers = {
        Path(each): format_for(Path(each), FORMATS, *named_inputs(protocol, data, splits), kind=KIND)
        for each in as_list(out)
    }
    names, ablated = as_list(rows), ""
    if ablation:
        if not names:
            raise UserError("An ablation table is of one method. Name it, or some of its rows.")
        ablated = get_method(names[0].partition(" ")[0]).name
    everything = names == [ablated]  # a bare name would mean only the default row
    asked = [] if everything else list(dict.fromkeys([*filter(None, [ablated]), *names]))
    board = leaderboard_for(
        writers, KIND, asked, protocol, data, splits=splits, runs=runs, published=published, monitor=monitor
    )
    if ablation:
        tables = (
            replace(t, rows=[r for r in t.rows if r.method == ablated or not everything])
            for t in board.tables
        )
        board = replace(
            board,
            tables=[replace(t, paired_rows=()) for t in tables if any(r.method == ablated for r in t.rows)],
        )
    protocols = [each.name for each in load_protocols(protocol, splits)]
    paper = paper_table(board, as_list(columns), protocols, labels or {}, ablated)
    for path, write in writers.items():
        write_atomically(path, write(paper))
    return to_dataframe(paper)
