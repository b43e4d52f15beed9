"""A row's predictions and curves as records, and the files that they are exported to."""

import io
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import h5py
import numpy as np
import pandas as pd

from vsbench.io.errors import not_among
from vsbench.io.spreadsheets import csv_text
from vsbench.leaderboard.lookup import Run, StoredRow
from vsbench.summarization.external.exported import FORMAT, MARK

Record = Mapping[str, Any]


def _run_columns(row: StoredRow, run: Run) -> dict[str, Any]:
    """A protocol's own choice is a column of its own, as `score` needs it."""
    job = run.job
    swept = {"chosen": job.choice} if row.request.chosen_settings else job.swept
    return {"seed": job.seed, "fold": job.fold, **swept}


def _checkpoint(row: StoredRow, run: Run, wanted: int | str) -> int:
    last = len(run.result.stats) - 1
    numbers = {"selected": run.selected, "last": last} | {str(each): each for each in range(last + 1)}
    if str(wanted) not in numbers:
        raise not_among(
            row.request.describe(run.job), "checkpoint", wanted, ["selected", "last", f"0 to {last}"]
        )
    return numbers[str(wanted)]


def prediction_records(
    row: StoredRow, runs: Sequence[Run], video: str | None, checkpoint: int | str
) -> Iterator[Record]:
    """One record for each run and test video, or for just the video with this key."""
    task = row.table.task
    for run in runs:
        number = _checkpoint(row, run, checkpoint)
        for key, by_checkpoint in zip(run.keys, run.result.predictions, strict=True):
            if video in (None, key):
                record = _run_columns(row, run) | {
                    "video": key,
                    "name": row.table.name_of(key),
                    "checkpoint": number,
                }
                if isinstance(scores := by_checkpoint[number], np.ndarray) and task.method_task == "summary":
                    record["scores"] = scores.copy()
                    if task.name == "summary":
                        record["summary"] = row.scorer.judge.case(key, scores).summary
                    yield record
                else:
                    yield record | {"prediction": by_checkpoint[number]}


def curve_records(row: StoredRow, runs: Sequence[Run]) -> Iterator[Record]:
    """One record for each value that a run logged or reported, and for each checkpoint's test figure."""
    test = f"test_{row.table.task.metrics[0].name}"
    for run in runs:
        figures = zip(run.result.stats, row.scorer.score(row.request, run.job).curve, strict=True)
        fit = [{**stats, test: figure, "epoch": epoch} for epoch, (stats, figure) in enumerate(figures)]
        for stage, points in [*run.result.curves.items(), ("fit", fit)]:
            for point in points:
                where = _run_columns(row, run) | {"stage": stage, "epoch": int(point["epoch"])}
                selected = points is fit and point["epoch"] == run.selected
                for curve, value in point.items():
                    if curve != "epoch":
                        yield where | {"curve": curve, "value": value, "selected": selected}


def _json(value: Any) -> str:
    """Arrays become lists, with 0 and 1 for booleans. Every score reads back as the same float32."""
    return json.dumps(
        value, ensure_ascii=False, separators=(",", ":"), default=lambda each: (each * 1).tolist()
    )


def to_json(records: Sequence[Record]) -> str:
    return "[\n" + ",\n".join(map(_json, records)) + "\n]\n"


def to_csv(records: Sequence[Record]) -> str:
    nested = (np.ndarray, dict, list)
    flat = [{name: _json(v) if isinstance(v, nested) else v for name, v in each.items()} for each in records]
    return csv_text(pd.DataFrame(flat))


def to_hdf5(records: Sequence[Record]) -> bytes:
    buffer = io.BytesIO()
    with h5py.File(buffer, "w", track_order=True) as file:
        file.attrs[MARK] = FORMAT
        for record in records:
            group = file.create_group("seed_{seed}/fold_{fold}/{video}".format_map(record))
            arrays = {name: value for name, value in record.items() if isinstance(value, np.ndarray)}
            for name, array in arrays.items():
                group.create_dataset(name, data=array, compression="gzip")
            group.attrs["video_name"] = record["name"]
            group.attrs["about"] = _json({name: record[name] for name in record if name not in arrays})
    return buffer.getvalue()


FORMATS: dict[str, Callable[[Sequence[Record]], str | bytes]] = {
    ".h5": to_hdf5,
    ".json": to_json,
    ".csv": to_csv,
}
