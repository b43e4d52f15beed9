"""`train`: fits a method outside any protocol, and saves the checkpoint that its rule chooses."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vsbench import settings
from vsbench.api import Checkpoint, Method, Weights
from vsbench.context import Context
from vsbench.errors import UserError
from vsbench.files import check_output
from vsbench.jobs.fitting import checkpoints, stats_of
from vsbench.models import Card, save_model
from vsbench.registry import get_method, get_task
from vsbench.task import Dataset
from vsbench.video import backbone_name


def fit_chosen(
    method: Method, train: Sequence[Any], config: Any, context: Context, keep: Callable[[Checkpoint], Any]
) -> tuple[int, Any]:
    """The number of the checkpoint that the method's rule chooses, and what `keep` made of it."""
    stats, kept = [], {}
    for number, checkpoint in enumerate(checkpoints(method, train, config, context)):
        stats.append(stats_of(checkpoint))
        if method.select.choose(stats) == number:
            kept = {number: keep(checkpoint)}
    return kept.popitem()


def _backbone(dataset: Dataset, said: str | None) -> str:
    if not (backbone := dataset.backbone or said):
        raise UserError("This dataset doesn't say which backbone made its features. Name it with --backbone.")
    if said and backbone_name(said) != backbone_name(backbone):
        raise UserError(f"This dataset's backbone is {backbone}, not {said}. Drop --backbone.")
    return backbone_name(backbone)


def train_model(
    name: str, data: Path, out: Path, values: Mapping[str, Any], backbone: str | None, context: Context
) -> Card:
    method = get_method(name)
    config, task = settings.configure(method, values), get_task(method.task)
    if not method.load:
        raise UserError(
            f"{name} has no weights to save. Use it directly, as in `vsbench summarize --method {name}`."
        )
    dataset = task.training_set(data)
    check_output(
        out, data, *(data.rglob("*") if out.suffix in (".h5", ".hdf5", ".mat", ".tsv", ".jsonl") else ())
    )
    backbone, fold = _backbone(dataset, backbone), dataset.folds[0]
    context.validation = [dataset.items[key] for key in fold.validation]

    def copy(checkpoint: Checkpoint) -> Weights:
        if not checkpoint.weights:
            raise UserError(f"{name}'s checkpoints give no `weights`, so there is nothing to save.")
        return {key: np.array(array) for key, array in checkpoint.weights().items()}

    number, weights = fit_chosen(method, [dataset.items[key] for key in fold.train], config, context, copy)
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise UserError(f"{name} diverged: its weights hold NaN or infinity. Try a lower learning rate.")
    resolved = settings.resolve(method, values)
    card = Card(
        method=name,
        settings=resolved,
        backbone=backbone,
        dim=dataset.dim,
        seed=context.seed,
        checkpoint=number,
    )
    save_model(out, weights, card)
    return card
