"""`vsbench.predictions`: a stored row's scores and summaries, as a DataFrame."""

import pandas as pd

from vsbench.io.files import Location
from vsbench.leaderboard.lookup import find_row
from vsbench.report.predictions import prediction_records


def predictions(
    row: str,
    protocol: Location | None = None,
    data: Location | None = None,
    *,
    splits: Location | None = None,
    runs: Location = "runs",
    fold: int | None = None,
    seed: int | None = None,
    video: str | None = None,
    checkpoint: int | str = "selected",
) -> pd.DataFrame:
    """One line for each seed, fold and test video, with its (steps,) `scores` and (frames,) `summary`.

    `video` is a key or a real name. `checkpoint` is "selected", "last" or a number.
    """
    found = find_row(row, protocol, data, splits, runs)
    chosen, key = list(found.runs(fold, seed)), video and found.video(video, fold)
    return pd.DataFrame(prediction_records(found, chosen, key, checkpoint))
