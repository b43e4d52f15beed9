"""The Python verbs. Each returns its rows of the leaderboard as a DataFrame."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from vsbench.errors import JobsFailed
from vsbench.files import listed
from vsbench.jobs.watching import Watcher
from vsbench.report.comparing import comparison, scored
from vsbench.report.frames import frame
from vsbench.report.leaderboard import Report, rows_for
from vsbench.running import Run
from vsbench.sources import Location


def _frame(report: Report) -> pd.DataFrame:
    for note in dict.fromkeys(note for table in report.tables for note in table.notes):
        Watcher().say(note)
    return frame(report)


def run(
    methods: str | Sequence[str],
    protocol: Location | Sequence[Location],
    data: Location | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Run the missing jobs. A list in `settings` makes a grid.

    `options` are those of `vsbench run`: seeds, folds, splits, runs, download, device, precision, jobs and
    gpus. If any job fails, this raises JobsFailed once the others are stored.
    """
    asked = Run(listed(methods), protocol, data, settings or {}, **options)
    requests = asked.plan()
    if failed := asked.execute(requests):
        raise JobsFailed(f"{failed} jobs failed. Their logs are in {asked.store.root / 'logs'}.")
    return _frame(rows_for(asked.store, requests))


def score(
    predictions: Location | Sequence[Location],
    name: str,
    protocol: Location | Sequence[Location],
    data: Location | None = None,
    *,
    splits: Location | None = None,
    runs: Location = "runs",
) -> pd.DataFrame:
    """Put predictions that other code wrote on the leaderboard."""
    return _frame(scored(listed(predictions), name, listed(protocol), data, splits, runs))


def compare(
    methods: str | Sequence[str] = (),
    protocol: Location | Sequence[Location] | None = None,
    data: Location | None = None,
    *,
    splits: Location | None = None,
    runs: Location = "runs",
    out: Location | Sequence[Location] | None = None,
    per_video: bool = False,
    published: bool = False,
) -> pd.DataFrame:
    """The leaderboard. For two methods, `attrs["paired"]` holds the first's figures minus the second's."""
    report = comparison(
        listed(methods),
        listed(protocol),
        data,
        splits=splits,
        runs=runs,
        outs=listed(out),
        per_video=per_video,
        published=published,
    )
    return _frame(report)
