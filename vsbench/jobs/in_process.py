"""Runs jobs in the calling process, where `breakpoint()`, `print` and tracebacks work as usual."""

import sys
from bdb import BdbQuit
from collections.abc import Sequence
from pathlib import Path

from vsbench.core.registry import registry
from vsbench.io.errors import UserError
from vsbench.jobs.activity import record_failure
from vsbench.jobs.live_code import ignoring_side_effects
from vsbench.jobs.monitor import Monitor
from vsbench.jobs.runner import open_dataset, run_training
from vsbench.jobs.store import Request
from vsbench.jobs.trainings import Training


def check_loaded_code(request: Request) -> None:
    """A job's id holds the code that is on disk, so this process must not have loaded an earlier version."""
    plugins = registry()
    loaded = {getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())}
    for path, content in request.code.items():
        if path in loaded:
            untouched = Path(path).stat().st_mtime < plugins.loaded_at
            if not (untouched or plugins.loaded_code.get(path) == content):
                raise UserError(f"{path} has changed since Python loaded it. Restart Python, or drop debug.")
        plugins.loaded_code[path] = content


def run_here(trainings: Sequence[Training], monitor: Monitor) -> None:
    """Run one after another. The first exception ends the run, and reaches the caller as it was raised."""
    try:
        for training in trainings:
            entry = registry().entry("method", training.request.method)
            monitor.start(training.name)
            with ignoring_side_effects(entry):
                run_training(training, entry.module, monitor.of(training.name))
            monitor.finish(training.name)
    except Exception as failure:
        if not isinstance(failure, BdbQuit):
            record_failure(training.options.store, training.jobs, f"{type(failure).__name__}: {failure}")
        raise
    finally:
        open_dataset.cache_clear()  # the file may be edited before the next run
