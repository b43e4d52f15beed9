"""Carries out one training in this process, and stores its jobs. It never opens a test label."""

import traceback
from contextlib import ExitStack, nullcontext
from copy import deepcopy
from dataclasses import replace
from functools import cache, lru_cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

from vsbench.api import Context, Dataset, Method, Video
from vsbench.api.context import Progress
from vsbench.api.protocol import Protocol
from vsbench.core.benchmark import Benchmark
from vsbench.core.code_hash import Code, code_of, content_of
from vsbench.core.models import UNKNOWN_BACKBONE, save_model
from vsbench.core.registry import get_method, get_task, registry
from vsbench.core.settings import configure
from vsbench.io.errors import UserError
from vsbench.io.files import digest
from vsbench.jobs.cost import measure
from vsbench.jobs.fitting import Chosen, SavedWeights, fit_and_predict, model_of
from vsbench.jobs.import_watcher import changed, locate, watcher
from vsbench.jobs.live_code import LiveCode
from vsbench.jobs.plan import Manifest, job_id, shown_settings, training_key
from vsbench.jobs.provenance import provenance
from vsbench.jobs.store import Request
from vsbench.jobs.supervision import Supervision
from vsbench.jobs.tensorboard import also_to_tensorboard
from vsbench.jobs.trainings import Training


@lru_cache(maxsize=1)
def open_dataset(
    protocol_json: str, data: str, *streams: tuple[str, Path]
) -> tuple[Benchmark, Dataset, Manifest]:
    protocol = Protocol.model_validate_json(protocol_json)
    benchmark = Benchmark(protocol, get_task(protocol.task), [Path(data)])
    dataset = benchmark.load(dict(streams))
    return benchmark, dataset, Manifest.of(dataset, benchmark.task)


def _copies(dataset: Dataset, keys: list[str]) -> list[Any]:
    """Each job gets copies, because torch can write to a read-only array and the next job reuses the data."""
    copies = (deepcopy(dataset.items[key]) for key in keys)
    return [each if isinstance(each, Video) else replace(each) for each in copies]  # to be read-only again


@cache
def _load(module: str, files: tuple[tuple[str, str], ...]) -> Code:
    """Check the plugin's files and import it, once per process. Later edits can't affect what it loaded."""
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


def run_training(training: Training, module: str, progress: Progress) -> None:
    """`module` is that of the method's plugin, or "" for a Method that this process defined."""
    with ExitStack() as files:
        _run(training, module, progress, files)


def _run(training: Training, module: str, progress: Progress, files: ExitStack) -> None:
    request, jobs, options = training.request, training.jobs, training.options
    store, first = options.store, jobs[0]
    with watcher().watching(request, store) if module else nullcontext():
        code = _load(module, tuple(request.code.items())) if module else LiveCode(get_method(request.method))
    method, task = get_method(request.method), get_task(request.protocol.task)
    _check_plan(request, method)
    streams = {name: Path(each.path) for name, each in request.streams.items()}
    benchmark, dataset, manifest = open_dataset(
        request.protocol.model_dump_json(), request.data, *streams.items()
    )
    resolved, fold = request.settings_with(first.swept), dataset.folds[first.fold]
    supervision = Supervision.of(benchmark, fold, method.supervised, request.validated)
    for job in jobs:
        key = training_key(request, job.seed, job.fold)
        same_training = supervision.hashed_with(manifest.training[job.fold]) == request.training[job.fold]
        if not same_training or job_id(key, resolved, manifest, job.fold) != job.id:
            raise changed(" or ".join(map(str, [request.data, *streams.values()])))

    tests = [_copies(dataset, dataset.folds[job.fold].test) for job in jobs]
    chosen = Chosen(method.select, SavedWeights.of if training.keeps_weights else lambda _: None)
    with ExitStack() as stack:
        if options.tensorboard:
            progress = stack.enter_context(also_to_tensorboard(progress, store.events_path(request, *jobs)))
        context = Context(
            first.seed,
            options.device,
            request.precision,
            validation=_copies(dataset, fold.validation),
            labels=supervision.labels,
            progress=progress,
            stage_path=lambda stage: store.stage_path([key, stage]),
        )
        if module:
            stack.enter_context(watcher().watching(request, store))
        train, config = _copies(dataset, fold.train), configure(method, resolved)
        validate = partial(supervision.validate, context.validation)
        results, last = fit_and_predict(task, method, train, tests, config, context, chosen, validate, files)

    cost = {}
    if (item := task.cost_item(tests[0][0])) is not None:
        try:
            cost = measure(last, item)
        except Exception:  # a finished training is worth more than its cost figures
            traceback.print_exc()
    libraries = code.libraries | (watcher().code.libraries if module else {})
    made = provenance(registry().entry("method", method.name), request, libraries, options.command)
    for job, result in zip(jobs, results, strict=True):
        store.write(job, replace(result, cost=cost, provenance=made | context.hardware()))
    if training.keeps_weights:
        backbone = dataset.backbone or UNKNOWN_BACKBONE
        weights, card = model_of(method, resolved, backbone, dataset, first.seed, chosen)
        card.labels = request.labels
        card.precision = context.hardware().get("precision", "auto")
        for job, result in zip(jobs, results, strict=True):
            card.predictions = digest(result.predictions)
            save_model(store.weights_path(job), weights, card)
