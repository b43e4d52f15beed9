"""Saved models: one safetensors file with the weights, the settings and the backbone of the features."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from vsbench.api import Checkpoint, Context, Weights
from vsbench.core import settings
from vsbench.core.registry import get_method, upgraded
from vsbench.io.errors import UserError, user_errors
from vsbench.io.files import check_format
from vsbench.io.tensor_files import read_tensors, write_tensors

FORMAT = 1


class ModelCard(BaseModel):
    """The description that is saved with a model's weights."""

    method: str
    settings: dict[str, Any]
    backbone: str
    dim: int
    seed: int
    checkpoint: int


def save_model(path: Path, weights: Weights, card: ModelCard) -> None:
    write_tensors(path, weights, {"format": str(FORMAT), "card": card.model_dump_json()})


class Model:
    def __init__(self, path: Path, task: str) -> None:
        if not path.is_file():
            raise UserError(f"There is no model at {path}. `vsbench train` makes one.")
        self.weights, about = read_tensors(path)
        with user_errors(f"{path} is not a vsbench model", KeyError, ValidationError):
            check_format(path, int(about["format"]), FORMAT)
            self.path, self.card = path, ModelCard.model_validate_json(about["card"])
        self.card.method, self.card.settings = upgraded(self.card.method, self.card.settings)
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
        with user_errors(f"{self.path} doesn't fit the installed {self.method.name}", KeyError, RuntimeError):
            config = settings.configure(self.method, self.card.settings)
            return self.method.load(self.weights, config, context)
