"""A process that runs one job after another. It never opens a test label.

Job specs come as JSON lines on standard input, and events leave as JSON lines on standard output. Whatever a
method prints goes to its job's log.
"""

import faulthandler
import json
import os
import sys
import threading
import traceback
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import TextIO

from pydantic import BaseModel

from vsbench.core.code_hash import share_parses
from vsbench.io.errors import UserError
from vsbench.jobs.import_watcher import watcher
from vsbench.jobs.runner import run_training
from vsbench.jobs.trainings import Training


class JobSpec(BaseModel):
    training: Training
    module: str
    """The module of the method's plugin. A worker runs the jobs of one plugin only."""


def _report(events: TextIO, *step: object) -> None:
    print(json.dumps({"step": step}), file=events)


def _no_debugger(*_: object, **__: object) -> None:
    raise UserError("A worker has no terminal for breakpoint(). Run it again with --debug.")


def _listen(source: TextIO, specs: "SimpleQueue[str]") -> None:
    """Pass job specs on, and die with the launcher, so that a killed run leaves nothing training."""
    for line in source:
        specs.put(line)
    os._exit(0)


def main() -> None:
    source, events = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    faulthandler.enable()
    specs: SimpleQueue[str] = SimpleQueue()
    threading.Thread(target=_listen, args=(source, specs), daemon=True).start()
    if os.environ.get("PYTHONBREAKPOINT", "") == "":
        sys.breakpointhook = _no_debugger
    watcher()
    while True:
        spec, error = JobSpec.model_validate_json(specs.get()), None
        try:
            path = spec.training.options.store.log_path(spec.training.jobs[0])
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a") as log:
                os.dup2(log.fileno(), 1)
                os.dup2(log.fileno(), 2)
            print(spec.training.name)
            share_parses(spec.training.options.runs)
            run_training(spec.training, spec.module, partial(_report, events))
        except Exception as failure:
            error = str(failure) if isinstance(failure, UserError) else f"{type(failure).__name__}: {failure}"
            with suppress(OSError):  # the disk may be full
                traceback.print_exc(file=sys.stderr)
        print(json.dumps({"error": error}), file=events)


if __name__ == "__main__":
    main()
