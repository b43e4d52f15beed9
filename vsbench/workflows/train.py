"""`vsbench train`: fit a method on a whole dataset, and save the checkpoint that its rule chooses."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from vsbench.api.context import Context, Progress, check_hardware
from vsbench.api.method import Method
from vsbench.api.task import Dataset
from vsbench.core.benchmark import Needs, raw_inputs
from vsbench.core.models import Model, backbone_name, save_model
from vsbench.core.registry import task_for, use_method
from vsbench.core.settings import configure, named_files, resolve, unused_inputs, unused_streams
from vsbench.fitting.checkpoints import Kept, SavedWeights, fit_chosen, model_of
from vsbench.fitting.monitor import Monitor, TextMonitor
from vsbench.io.errors import UserError
from vsbench.io.files import Location, as_paths
from vsbench.io.outputs import check_output
from vsbench.processes.single import in_clean_process


def _backbone(dataset: Dataset, said: str | None) -> str:
    if not (backbone := dataset.backbone or said):
        raise UserError("This dataset doesn't say which backbone made its features. Name it with --backbone.")
    if said and backbone_name(said) != backbone_name(backbone):
        raise UserError(f"This dataset's backbone is {backbone}, not {said}. Drop --backbone.")
    return backbone_name(backbone)


def train(
    method: str | Method,
    data: Location,
    out: Location,
    *,
    settings: Mapping[str, Any] | None = None,
    streams: Mapping[str, Location] | None = None,
    captions: Location | None = None,
    videos: Location | None = None,
    backbone: str | None = None,
    seed: int = 0,
    device: str = "auto",
    precision: str = "auto",
    monitor: Monitor | None = None,
) -> Model:
    """Train on every item of `data`, save the model to `out`, and return it."""
    method, data, out = use_method(method), Path(data).expanduser(), Path(out).expanduser()
    name, settings, monitor = method.name, settings or {}, monitor or TextMonitor()
    resolved, task = resolve(method, settings), task_for(data, method.task)
    check_hardware(device, precision)
    if not method.load:
        raise UserError(
            f"{name} has no weights to save. Use it directly, as in `vsbench summarize --method {name}`."
        )
    if unused := unused_streams([method], files := as_paths(streams)):
        raise UserError(f"{name} doesn't use the stream '{unused[0]}'. Drop that --stream.")
    if unused := unused_inputs([method], given := raw_inputs(captions, videos)):
        raise UserError(f"{name} doesn't use {unused[0]}. Drop it.")
    needs = Needs(method.streams_from(files), method.inputs_from(given), supervised=method.supervised)
    dataset = needs.added_to(task.training_set(data), task, None, data)
    if dataset.incomplete:
        raise UserError(dataset.incomplete)
    check_output(out, "a model", data, *files.values(), *given.values(), *named_files(method, resolved))
    backbone, fold = _backbone(dataset, backbone), dataset.folds[0]
    items, validation = ([dataset.items[key] for key in keys] for keys in (fold.train, fold.validation))

    labels = task.training_labels(None, data, fold.train) if method.supervised else ()
    if method.select.kind == "validation":
        monitor.say(f"`train` uses no validation labels, so {name}'s last checkpoint is saved.")

    def fit(method: Method, progress: Progress) -> Kept:
        context = Context(seed, device, precision, validation=validation, labels=labels, progress=progress)
        return fit_chosen(method, items, configure(method, resolved), context, SavedWeights.of)

    with monitor.showing():
        kept = in_clean_process(fit, method, device, monitor.of(name))
    weights, card = model_of(method, resolved, backbone, dataset, seed, kept)
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise UserError(f"{name} diverged: its weights hold NaN or infinity. Try a lower learning rate.")
    save_model(out, weights, card)
    return Model(out, None, device, precision)
