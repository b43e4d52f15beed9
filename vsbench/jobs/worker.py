"""A process that runs one job after another. It never opens a label.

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
from copy import deepcopy
from dataclasses import replace
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TextIO

from pydantic import BaseModel

from vsbench.api import Context, Dataset, Method
from vsbench.api.context import Progress
from vsbench.api.protocol import Protocol
from vsbench.core.registry import get_method, get_task
from vsbench.core.settings import configure
from vsbench.io.errors import UserError
from vsbench.jobs.code_hash import Code, code_of, content_of
from vsbench.jobs.cost import measure
from vsbench.jobs.fitting import fit_and_predict
from vsbench.jobs.import_watcher import ImportWatcher, changed, locate
from vsbench.jobs.plan import Manifest, job_id, shown_settings, training_key
from vsbench.jobs.provenance import provenance
from vsbench.jobs.store import Job, Request, Store


class JobSpec(BaseModel):
    request: Request
    job: Job
    runs: Path
    device: str
    command: list[str]
    module: str
    """The module of the method's plugin. A worker runs the jobs of one plugin only."""


@lru_cache(maxsize=1)
def _open(protocol_json: str, data: str) -> tuple[Dataset, Manifest]:
    protocol = Protocol.model_validate_json(protocol_json)
    task = get_task(protocol.task)
    dataset = task.load(protocol, Path(data))
    return dataset, Manifest.of(dataset, task)


def _copies(dataset: Dataset, keys: list[str]) -> list[Any]:
    """Each job gets copies, because torch can write to a read-only array and the next job reuses the data."""
    return [replace(deepcopy(dataset.items[key])) for key in keys]


@cache
def _load(module: str, files: tuple[tuple[str, str], ...]) -> Code:
    """Check the plugin's files and import it, once per worker. Later edits can't affect what it loaded."""
    for name, planned in files:
        if content_of(locate(name)) != planned:
            raise changed(name)
    import_module(module)
    return code_of(module)


def _check_plan(request: Request, method: Method) -> None:
    """Refuse an outdated plan: the process that made it may have loaded the plugin before an edit."""
    if (request.rule, request.changed) != (
        method.select,
        shown_settings(method, request.settings, request.protocol),
    ):
        raise UserError(
            f"The defaults or the rule of {method.name} changed. Restart Python, and run it again."
        )
    for path, planned in request.files.items():
        if content_of(Path(path)) != planned:
            raise UserError(
                f"{changed(path)} If {method.name} writes there, declare that setting with output=True."
            )


def run_job(spec: JobSpec, imports: ImportWatcher, progress: Progress) -> None:
    request, job, store = spec.request, spec.job, Store(spec.runs)
    with imports.watching(request, store):
        code = _load(spec.module, tuple(request.code.items()))
    method, task = get_method(request.method), get_task(request.protocol.task)
    _check_plan(request, method)
    dataset, manifest = _open(request.protocol.model_dump_json(), request.data)
    resolved = request.settings_with(job.swept)
    training = training_key(request, job.seed, manifest, job.fold)
    if job_id(training, resolved, manifest, job.fold) != job.id:
        raise changed(request.data)

    fold = dataset.folds[job.fold]
    train, validation, test = (_copies(dataset, keys) for keys in (fold.train, fold.validation, fold.test))
    context = Context(
        job.seed,
        spec.device,
        request.precision,
        validation=validation,
        progress=progress,
        stage_path=lambda key: store.stage_path([training, key]),
    )
    with imports.watching(request, store):
        result, last = fit_and_predict(task, method, train, test, configure(method, resolved), context)
    if (item := task.cost_item(test[0])) is not None:
        try:
            result.cost = measure(last, item)
        except Exception:  # a finished training is worth more than its cost figures
            traceback.print_exc()
    libraries = code.libraries | imports.code.libraries
    result.provenance = provenance(method.name, libraries, spec.command) | context.hardware()
    store.write(job, result)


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
    imports = ImportWatcher()
    while True:
        spec, error = JobSpec.model_validate_json(specs.get()), None
        try:
            path = Store(spec.runs).log_path(spec.job)
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a") as log:
                os.dup2(log.fileno(), 1)
                os.dup2(log.fileno(), 2)
            print(spec.request.describe(spec.job))
            run_job(spec, imports, lambda *step: print(json.dumps({"step": step}), file=events))
        except Exception as failure:
            error = str(failure) if isinstance(failure, UserError) else f"{type(failure).__name__}: {failure}"
            with suppress(OSError):  # the disk may be full
                traceback.print_exc(file=sys.stderr)
        print(json.dumps({"error": error}), file=events)


if __name__ == "__main__":
    main()
