"""`vsbench table`: one table for a paper, with methods down the side and protocols across the top."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from vsbench.core.protocol_loader import load_protocols
from vsbench.fitting.monitor import Monitor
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
    board = leaderboard_for(
        writers, KIND, rows, protocol, data, splits=splits, runs=runs, published=published, monitor=monitor
    )
    paper = paper_table(board, as_list(columns), [each.name for each in load_protocols(protocol, splits)])
    for path, write in writers.items():
        write_atomically(path, write(paper))
    return to_dataframe(paper)
