"""`vsbench.curves`: how a stored row's training went, as a DataFrame."""

import pandas as pd

from vsbench.io.files import Location
from vsbench.leaderboard.lookup import find_row
from vsbench.report.predictions import curve_records


def curves(
    row: str,
    protocol: Location | None = None,
    data: Location | None = None,
    *,
    splits: Location | None = None,
    runs: Location = "runs",
    fold: int | None = None,
    seed: int | None = None,
) -> pd.DataFrame:
    """One line for each seed, fold, stage, epoch and `curve`, with its `value`."""
    found = find_row(row, protocol, data, splits, runs)
    return pd.DataFrame(curve_records(found, list(found.runs(fold, seed))))
