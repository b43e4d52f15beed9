"""Carries out one training in a process of its own, and stores its jobs with a record of what they read."""

import traceback
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path

from vsbench.api.context import Context, Progress, seed_globals
from vsbench.api.method import VALIDATION_SCORE, Checkpoint, Method
from vsbench.core.models import UNKNOWN_BACKBONE, save_model
from vsbench.core.registry import offered_by
from vsbench.core.settings import configure, output_paths
from vsbench.fitting.checkpoints import Chosen, Kept, SavedWeights, checkpoints, model_of, predict
from vsbench.io.arrays import LazyArray
from vsbench.io.errors import UserError
from vsbench.io.files import digest
from vsbench.jobs.cost import measure
from vsbench.jobs.inputs import Inputs
from vsbench.jobs.predicting import CannotShare, predict_all
from vsbench.jobs.tensorboard import also_to_tensorboard
from vsbench.jobs.vouching import Assignment, DrewNumbers, Voucher
from vsbench.jobs.zero_shot import ItemPredictor
from vsbench.planning.grids import shown_settings
from vsbench.planning.plan import training_key
from vsbench.processes.child import Channel, Unpack
from vsbench.store.records import changed_since_planned
from vsbench.store.requests import Request
from vsbench.store.results import Result
from vsbench.tracking.reads import Present, content_of
from vsbench.tracking.watcher import Watcher


def run_training(
    assignment: Assignment, unpack: Unpack, channel: Channel
) -> DrewNumbers | CannotShare | None:
    """Returns None once the jobs are stored, and otherwise why the launcher must try in another way."""
    try:
        with ExitStack() as files:
            _run(assignment, unpack, channel, files)
    except (CannotShare, DrewNumbers) as reason:
        return reason
    return None


def _run(assignment: Assignment, unpack: Unpack, channel: Channel, files: ExitStack) -> None:
    training, module = assignment.training, assignment.module
    request, options, store = training.request, training.options, training.options.store
    record, resolved = store.record_of(request), request.settings_of(training.jobs[0])
    if source := Present().changed(earlier := record.reads()):
        raise changed_since_planned(source)
    watcher = Watcher([module] * bool(module), [store.root, *map(Path, request.files)], earlier)
    voucher = Voucher(assignment, watcher)

    def validate(checkpoint: Checkpoint) -> Checkpoint:
        if not inputs.validated:
            return checkpoint
        score = channel.ask("validate", predict(inputs.task, checkpoint, inputs.validation))
        return replace(checkpoint, stats={**checkpoint.stats, VALIDATION_SCORE: score})

    progress: Progress = partial(channel.tell, "step")
    if options.tensorboard:
        progress = files.enter_context(
            also_to_tensorboard(progress, store.events_path(request, *training.jobs))
        )
    with watcher.watching():
        drew = seed_globals(assignment.seed)  # a module may draw numbers as it is imported
        method, inputs = unpack()  # only now, as it may import the user's code
        method = method or _from_plugin(module, request.method)
        watcher.drew_entropy |= drew()
        watcher.ignore(output_paths(method, resolved))
        if any(isinstance(each, LazyArray) for each in vars(inputs.tests[0][0]).values()):
            # A plugin's reader will open these, and the job's id holds what it reads there.
            watcher.ignore([Path(request.data), *request.needs.streams.values()])
        if not module:
            watcher.add_loaded_modules()
        _check_plan(request, method)
        key = training_key(request, assignment.seed, training.jobs[0].fold)
        context: Context = Context(
            assignment.seed,
            options.device,
            request.precision,
            validation=inputs.validation,
            labels=inputs.labels,
            progress=progress,
            stage_path=lambda stage: store.stage_path([key, stage]),
            may_store=lambda: voucher.may_store(context),
        )
        keeps = options.keep_weights and method.load is not None
        chosen = Chosen(method.select, SavedWeights.of if keeps else lambda _: None)
        fitted = checkpoints(method, inputs.task, inputs.train, configure(method, resolved), context)
        if method.trains:
            results, last = predict_all(inputs.task, fitted, inputs.tests, context, chosen, validate, files)
        else:
            predictor = ItemPredictor(inputs.task, fitted, context, partial(voucher.vouch, context))
            results = predictor.results(inputs.tests, store.predicted(request, training.jobs[0]))
    if method.trains:
        made, cost = voucher.vouch(context, [each.predictions for each in results]), _cost(last, inputs)
        results = [replace(each, cost=cost, provenance=made) for each in results]
    for job, result in zip(training.jobs, results, strict=True):
        store.write(job, result)
    if keeps:
        _keep_weights(assignment, method, inputs, context, chosen.kept, results)


def _from_plugin(module: str, name: str) -> Method:
    """No other plugin is loaded, so an edit to one outdates nothing here."""
    offered = {(kind, called): value for kind, called, value in offered_by(import_module(module))}
    if not isinstance(method := offered.get(("method", name)), Method):
        raise changed_since_planned(module)
    return method


def _check_plan(request: Request, method: Method) -> None:
    """Refuse an outdated plan: the process that made it may have loaded the plugin before an edit."""
    declared = method.select, method.deterministic, method.supervised, method.trains
    planned = request.rule, request.deterministic, request.labels == "training", request.trains
    if declared != planned or request.changed != shown_settings(method, request.settings, request.protocol):
        raise UserError(
            f"The defaults or the rule of {method.name} changed. Restart Python, and run it again."
        )
    for path, content in request.files.items():
        if content_of(Path(path)) != content:
            raise UserError(
                f"{changed_since_planned(path)} "
                f"If {method.name} writes there, declare that setting with output=True."
            )


def _cost(checkpoint: Checkpoint, inputs: Inputs) -> dict[str, float]:
    try:
        item = inputs.task.cost_item(inputs.tests[0][0])
        return {} if item is None else measure(checkpoint, item)
    except Exception:  # a finished training is worth more than its cost figures
        traceback.print_exc()
        return {}


def _keep_weights(
    assignment: Assignment,
    method: Method,
    inputs: Inputs,
    context: Context,
    kept: Kept,
    results: list[Result],
) -> None:
    request, jobs = assignment.training.request, assignment.training.jobs
    resolved, backbone = request.settings_of(jobs[0]), inputs.about.backbone or UNKNOWN_BACKBONE
    weights, card = model_of(method, resolved, backbone, inputs.about, jobs[0].seed, kept)
    card.labels, card.precision = request.labels, context.hardware().get("precision", "auto")
    for job, result in zip(jobs, results, strict=True):
        card.predictions = digest(result.predictions)
        save_model(assignment.training.options.store.weights_path(job), weights, card)
