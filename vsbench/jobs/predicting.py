"""Trains a method, and collects what each checkpoint predicts for the test items."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from tempfile import SpooledTemporaryFile
from typing import Any

from vsbench.api.context import Context, global_draws
from vsbench.api.method import Checkpoint
from vsbench.api.task import Task
from vsbench.fitting.checkpoints import Chosen, predict, stats_of
from vsbench.io.files import digest
from vsbench.store.results import Result
from vsbench.store.scores import BLOCK, Collector


class CannotShare(Exception):
    """Predicting changes later predictions, so each fold needs a training of its own."""


def predict_all(
    task: Task,
    checkpoints: Iterable[Checkpoint],
    tests: Sequence[Sequence[Any]],
    context: Context,
    chosen: Chosen,
    validate: Callable[[Checkpoint], Checkpoint],
    files: ExitStack,
) -> tuple[list[Result], Checkpoint]:
    """Each test set's predictions at every checkpoint, and the last checkpoint. Only training is timed.

    Large results are read from temporary files, which last until `files` is closed.
    """
    collectors = [Collector(files.enter_context(SpooledTemporaryFile(4 * BLOCK))) for _ in tests]  # noqa: SIM115
    stats, seconds = [], -time.perf_counter()
    for number, checkpoint in enumerate(checkpoints):
        seconds += time.perf_counter()
        checkpoint = validate(checkpoint)
        for collector, predictions in zip(collectors, _predictions(task, checkpoint, tests), strict=True):
            collector.add(predictions)
        stats.append(stats_of(checkpoint))
        chosen.offer(number, checkpoint)
        seconds -= time.perf_counter()
    seconds += time.perf_counter() + context.seconds_saved
    return [Result(each.by_item(), stats, context.curves, seconds) for each in collectors], checkpoint


def _predictions(task: Task, checkpoint: Checkpoint, tests: Sequence[Sequence[Any]]) -> list[list[Any]]:
    """With several test sets, each must get what it would get alone."""
    before = tests[1:] and global_draws()
    found = [predict(task, checkpoint, test) for test in tests]
    if tests[1:] and (
        global_draws() != before or digest(predict(task, checkpoint, tests[0])) != digest(found[0])
    ):
        raise CannotShare
    return found
