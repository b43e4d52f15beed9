"""Reads the predictions that `vsbench export` wrote. Unlike other score files, they name their runs."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from vsbench.api.method import Seen
from vsbench.api.task import Judge
from vsbench.core.benchmark import Benchmark
from vsbench.io.arrays import Array
from vsbench.io.errors import UserError, user_errors
from vsbench.io.files import check_format, read_text
from vsbench.io.hdf5 import open_hdf5
from vsbench.io.spreadsheets import read_csv
from vsbench.summarization.external.checks import accepted, are_finished, fitted
from vsbench.summarization.external.per_fold import stacked

MARK, FORMAT = "export_format", 1
"""Every record of an export has this field, with this version."""


class Record(BaseModel):
    """The part of an exported record that `score` needs."""

    method: str
    settings: str
    protocol: str
    inputs: str = ""
    labels: Seen = "none"
    export_format: int
    seed: int
    fold: int
    delta: float | None = None
    video: str
    name: str
    scores: Any


class RunKey(NamedTuple):
    fold: int
    seed: int = 0
    delta: float | None = None

    @property
    def swept(self) -> dict[str, float]:
        return {} if self.delta is None else {"delta": self.delta}


def read_exports(paths: Sequence[Path]) -> list[Record]:
    """The records of these files, or none if other code wrote the files."""
    records = {}
    for path in paths:
        with user_errors(
            f"{path} is not as `vsbench export` wrote it", ValidationError, KeyError, ValueError
        ):
            records[path] = [Record.model_validate(each) for each in _entries(path)]
        for each in records[path]:
            check_format(path, each.export_format, FORMAT)
    found = [each for own in records.values() for each in own]
    if found and (not all(records.values()) or len({(r.method, r.settings, r.protocol) for r in found}) > 1):
        raise UserError(
            "These files don't all come from `vsbench export` of one row. Score one row at a time."
        )
    return found


def _entries(path: Path) -> list[Mapping[str, Any]]:
    match path.suffix.lower() if path.is_file() else "":
        case ".csv":
            rows = read_csv(path)
            if not rows or not {MARK, "scores"} <= rows[0].keys():
                raise UserError(f"{path} holds no exported scores. Only `vsbench export`'s CSV can be read.")
            return [row | {"scores": json.loads(row["scores"])} for row in rows]
        case ".json" if (text := read_text(path)).lstrip().startswith("[") and f'"{MARK}"' in text:
            return list(json.loads(text))
        case ".h5" | ".hdf5":
            with open_hdf5(path) as file:
                seeds = file.values() if MARK in file.attrs else ()
                groups = [group for seed in seeds for fold in seed.values() for group in fold.values()]
                return [
                    {**json.loads(group.attrs["about"]), "scores": group["scores"][()]} for group in groups
                ]
    return []


def predictions_by_run(
    records: Sequence[Record], benchmark: Benchmark, judge: Judge
) -> dict[RunKey, list[Array]]:
    """Each run's (1, steps or frames) array per test video. Finished summaries are booleans."""
    protocol, dataset, task = benchmark.protocol, benchmark.load(), benchmark.task
    tests = dict(enumerate(fold.test for fold in dataset.folds))
    tested = {key for test in tests.values() for key in test}
    if records[0].delta is not None and records[0].protocol != protocol.name:
        raise UserError(f"These runs' deltas were chosen under {records[0].protocol}. Score them under that.")
    runs: dict[RunKey, dict[str, Any]] = defaultdict(dict)
    for each in records:
        if each.video not in dataset.items or (each.video in tested and judge.name(each.video) != each.name):
            raise UserError(
                f"{benchmark.path.name} has no {each.video} called '{each.name}'. "
                "Check --protocol and --data."
            )
        if each.video in (own := runs[RunKey(each.fold, each.seed, each.delta)]):
            raise UserError(f"{each.video} of fold {each.fold} and seed {each.seed} is there twice.")
        own[each.video] = each.scores

    for key, scores in runs.items():
        if scores.keys() != set(tests.get(key.fold, ())):
            raise UserError(
                f"The exported videos of fold {key.fold} are not those that {protocol.name} tests there. "
                "Export without --video, and score with the row's own --protocol and --splits."
            )
    ordered = {run: {key: runs[run][key] for key in tests[run.fold]} for run in sorted(runs)}
    if task.name != "summary":
        return {
            run: [each[None] for each in accepted(task, dataset.items, scores).values()]
            for run, scores in ordered.items()
        }
    stacks = {}
    for run, scores in ordered.items():
        source = {Path(f"fold {run.fold} seed {run.seed}"): scores}
        stacks[run] = [(dataset.items[key], stacked(source, key, dataset.items[key])) for key in scores]
    finished = are_finished(pair for run in stacks.values() for pair in run)
    return {run: [fitted(*pair, finished) for pair in pairs] for run, pairs in stacks.items()}
