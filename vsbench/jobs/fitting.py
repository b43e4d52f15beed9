"""Drives a method's `fit`, and collects what each checkpoint predicts."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from vsbench.api import Checkpoint, Context, Method, Task
from vsbench.core.selection import Candidate, checkpoint_rule, select
from vsbench.io.errors import UserError
from vsbench.jobs.store import Result


def checkpoints(method: Method, train: Sequence[Any], config: Any, context: Context) -> Iterator[Checkpoint]:
    """Run the method's `fit`, and yield each checkpoint after reporting it as progress."""
    epoch, epochs, stages = -1, getattr(config, "epochs", None), None
    reported: set[str] = set()
    for epoch, checkpoint in enumerate(method.fit(tuple(train), config, context)):
        if not isinstance(checkpoint, Checkpoint):
            raise TypeError(f"{method.name} yielded a {type(checkpoint).__name__}, not a Checkpoint")
        stages = len(context.curves) if stages is None else stages
        # A method that logs stages between its checkpoints counts its epochs there.
        total = epochs if len(context.curves) == stages else None
        context.progress("fit", epoch, total, stats_of(checkpoint))
        reported.update(checkpoint.stats)
        yield checkpoint
    if epoch < 0:
        raise ValueError(f"{method.name} yielded no checkpoint")
    if epoch > 0 and method.select.kind != "last" and method.select.stat not in reported:
        raise UserError(
            f"{method.name} chooses its checkpoint by '{method.select.stat}', and never reports it. "
            f"Its checkpoints report {', '.join(sorted(reported)) or 'no statistic'}."
        )


def stats_of(checkpoint: Checkpoint) -> dict[str, float]:
    return {name: float(value) for name, value in checkpoint.stats.items()}


def predict(task: Task, checkpoint: Checkpoint, items: Sequence[Any]) -> list[Any]:
    return [task.accept(item, each) for item, each in zip(items, checkpoint.predict_all(items), strict=True)]


def fit_and_predict(
    task: Task, method: Method, train: Sequence[Any], test: Sequence[Any], config: Any, context: Context
) -> tuple[Result, Checkpoint]:
    """The predictions at every checkpoint, and the last checkpoint. Time spent predicting isn't counted."""
    rows, stats, seconds = [], [], -time.perf_counter()
    for checkpoint in checkpoints(method, train, config, context):
        seconds += time.perf_counter()
        rows.append(predict(task, checkpoint, test))
        stats.append(stats_of(checkpoint))
        seconds -= time.perf_counter()
    seconds += time.perf_counter() + context.seconds_saved
    gather: Any = np.stack if isinstance(rows[0][0], np.ndarray) else list
    by_item = [gather(each) for each in zip(*rows, strict=True)]
    return Result(by_item, stats, context.curves, seconds), checkpoint


def fit_chosen(
    method: Method, train: Sequence[Any], config: Any, context: Context, keep: Callable[[Checkpoint], Any]
) -> tuple[int, Any]:
    """Train, and return the chosen checkpoint's number and `keep(checkpoint)`, which is called at once."""
    rule, best = checkpoint_rule(method.select), list[Candidate]()
    for number, checkpoint in enumerate(checkpoints(method, train, config, context)):
        best = select(rule, [*best, Candidate(number, stats_of(checkpoint))])
        if best[0].value == number:
            kept = keep(checkpoint)
    return best[0].value, kept
