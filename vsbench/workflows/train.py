"""`vsbench train`: fit a method on a whole dataset, and save the checkpoint that its rule chooses."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from vsbench.api import Checkpoint, Context, Dataset, Weights
from vsbench.core import settings
from vsbench.core.models import ModelCard, save_model
from vsbench.core.registry import get_method, get_task
from vsbench.io.errors import UserError
from vsbench.io.files import check_output
from vsbench.jobs.fitting import fit_chosen
from vsbench.media import backbone_name


def _backbone(dataset: Dataset, said: str | None) -> str:
    if not (backbone := dataset.backbone or said):
        raise UserError("This dataset doesn't say which backbone made its features. Name it with --backbone.")
    if said and backbone_name(said) != backbone_name(backbone):
        raise UserError(f"This dataset's backbone is {backbone}, not {said}. Drop --backbone.")
    return backbone_name(backbone)


def train(
    name: str, data: Path, out: Path, values: Mapping[str, Any], backbone: str | None, context: Context
) -> ModelCard:
    method = get_method(name)
    config, task = settings.configure(method, values), get_task(method.task)
    if not method.load:
        raise UserError(
            f"{name} has no weights to save. Use it directly, as in `vsbench summarize --method {name}`."
        )
    dataset = task.training_set(data)
    named_like_data = out.suffix in (".h5", ".hdf5", ".mat", ".tsv", ".jsonl")
    check_output(out, data, *(data.rglob("*") if named_like_data else ()))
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
    card = ModelCard(
        method=name,
        settings=resolved,
        backbone=backbone,
        dim=dataset.dim,
        seed=context.seed,
        checkpoint=number,
    )
    save_model(out, weights, card)
    return card
