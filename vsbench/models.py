"""Saved models: one safetensors file with the weights, the settings and the backbone of the features."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError

from vsbench import settings
from vsbench.api import Checkpoint, Method, Weights
from vsbench.context import Context
from vsbench.errors import UserError, blame
from vsbench.files import check_output
from vsbench.jobs.fitting import checkpoints, stats_of
from vsbench.jobs.store import check_format
from vsbench.registry import get_method, get_task
from vsbench.task import Dataset
from vsbench.tensors import read_tensors, write_tensors

FORMAT = 1


class Card(BaseModel):
    """What a model's file says of it."""

    method: str
    settings: dict[str, Any]
    backbone: str
    dim: int
    seed: int
    checkpoint: int


class Model:
    def __init__(self, path: Path, task: str) -> None:
        if not path.is_file():
            raise UserError(f"There is no model at {path}. `vsbench train` makes one.")
        self.weights, about = read_tensors(path)
        with blame(f"{path} is not a vsbench model", KeyError, ValidationError):
            check_format(path, int(about["format"]), FORMAT)
            self.path, self.card = path, Card.model_validate_json(about["card"])
        self.method = get_method(self.card.method)
        if self.method.task != task:
            raise UserError(
                f"{path} is a model for the {self.method.task} task, and this command is for {task}."
            )

    def check_dim(self, dim: int) -> None:
        if dim != self.card.dim:
            raise UserError(
                f"{self.path} was trained on {self.card.dim}-d features, and {self.card.backbone} makes "
                f"{dim}-d ones. Train it again, naming the right backbone."
            )

    def restore(self, context: Context) -> Checkpoint:
        if not self.method.load:
            raise UserError(f"The installed {self.method.name} can't load saved models.")
        context.seed = self.card.seed
        with blame(f"{self.path} doesn't fit the installed {self.method.name}", KeyError, RuntimeError):
            return self.method.load(
                self.weights, settings.configure(self.method, self.card.settings), context
            )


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
    if said and said.removeprefix("timm/") != backbone.removeprefix("timm/"):
        raise UserError(f"This dataset's backbone is {backbone}, not {said}. Drop --backbone.")
    return backbone.removeprefix("timm/")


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
    write_tensors(out, weights, {"format": str(FORMAT), "card": card.model_dump_json()})
    return card
