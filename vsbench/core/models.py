"""Saved models: one safetensors file with the weights, the settings and the backbone of the features."""

from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from vsbench.api.context import Context, check_hardware
from vsbench.api.method import INPUTS, Checkpoint, Method, Seen
from vsbench.api.task import Stream
from vsbench.api.video import Video
from vsbench.api.weights import as_given
from vsbench.core import settings
from vsbench.core.registry import get_method, get_task, labels_seen, registry, upgraded, use_method
from vsbench.io.arrays import Weights
from vsbench.io.errors import UserError, user_errors
from vsbench.io.files import Location, check_format
from vsbench.io.tensor_files import read_tensors, write_tensors

FORMAT = 2
"""A model without streams is written in format 1, which is the same but for them."""
UNKNOWN_BACKBONE = "unknown"


def backbone_name(typed: str) -> str:
    """The name that files record. A timm model may be typed with or without the prefix "timm/"."""
    return typed.removeprefix("timm/")


class ModelCard(BaseModel):
    """The description that is saved with a model's weights."""

    method: str
    settings: dict[str, Any]
    backbone: str
    dim: int
    streams: dict[str, Stream] = {}
    """The streams that it was trained with, and so needs."""
    inputs: list[str] = []
    """Likewise the raw inputs."""
    labels: Seen = "none"
    seed: int
    checkpoint: int
    state_dict: bool = False
    """Whether the method gave its weights as torch tensors, and so expects them back as tensors."""
    precision: str = "auto"
    """For a job's model, the precision that gave the job's predictions."""
    predictions: str = ""
    """For a job's model, a hash of those predictions."""
    provenance: dict[str, Any] = {}


def save_model(path: Path, weights: Weights, card: ModelCard) -> None:
    write_tensors(
        path, weights, {"format": str(FORMAT if card.streams else 1), "card": card.model_dump_json()}
    )


def read_model(path: Path) -> tuple[Weights, ModelCard]:
    weights, about = read_tensors(path)
    with user_errors(f"{path} is not a vsbench model", KeyError, ValidationError):
        check_format(path, int(about["format"]), FORMAT)
        return weights, ModelCard.model_validate_json(about["card"])


class Model:
    """A saved model. Call it on a `Video` to get one score for each step."""

    def __init__(
        self, path: Path, task: str | None = None, device: str = "auto", precision: str = "auto"
    ) -> None:
        if not path.is_file():
            raise UserError(f"There is no model at {path}. `vsbench train` makes one.")
        check_hardware(device, precision)
        self.path, (self.weights, self.card) = path, read_model(path)
        self.device, self.precision = device, self.card.precision if precision == "auto" else precision
        if self.card.method not in registry().entries["method"]:
            raise UserError(
                f"{path} is a model of '{self.card.method}', which is not installed. "
                "Install its plugin, or give its Method to `vsbench.load_model` as `method`."
            )
        self.card.method, self.card.settings = upgraded(self.card.method, self.card.settings)
        self.card.labels = labels_seen(self.card.method, self.card.labels)
        self.method = get_method(self.card.method)
        if task not in (None, self.method.task):
            raise UserError(
                f"{path} is a model for the {self.method.task} task, and this command is for {task}."
            )

    def __call__(self, item: Any) -> Any:
        if hasattr(item, "features") and (dim := item.features.shape[1]) != self.card.dim:
            raise UserError(f"{self.path} was trained on {self.card.dim}-d features, and these are {dim}-d.")
        if isinstance(item, Video):
            item = self._as_in_training(item)
        with user_errors("The model's prediction is unusable", ValueError):
            return get_task(self.method.task).accept(item, self._checkpoint.predict_all([item])[0])

    def _as_in_training(self, video: Video) -> Video:
        """With just the streams and raw inputs that the model was trained with."""
        made = video.backbones.get("")
        if made and backbone_name(self.card.backbone) not in (UNKNOWN_BACKBONE, backbone_name(made)):
            raise UserError(
                f"{self.path} was trained on {self.card.backbone} features, and these are {made}'s."
            )
        for name in self.card.inputs:
            if not getattr(video, name):
                raise UserError(
                    f"{self.path} needs the video's {name}. Give `video.with_inputs({name}=...)`."
                )
        others = {name: Video.__dataclass_fields__[name].default for name in INPUTS.keys() - self.card.inputs}
        streams = {name: self._stream(video, name) for name in self.card.streams}
        return video.with_streams(streams).with_inputs(**others)

    def _stream(self, video: Video, name: str) -> Any:
        made = self.card.streams[name]
        if name not in video.streams:
            raise UserError(
                f"{self.path} needs the stream '{name}', of {made.features}, and this video lacks it."
            )
        if (dim := video.streams[name].shape[1]) != made.dim:
            raise UserError(
                f"{self.path} needs a stream '{name}' of {made.features}, and this one is {dim}-d."
            )
        if (backbone := video.backbones.get(name)) and not made.features.startswith(f"{backbone} ("):
            raise UserError(f"{self.path} needs a stream '{name}' of {made.features}, not of {backbone}.")
        return video.streams[name]

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        return self.restore(Context(self.card.seed, self.device, self.precision))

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
            return self.method.load(as_given(self.weights, self.card.state_dict), config, context)


def load_model(
    path: Location, *, method: Method | None = None, device: str = "auto", precision: str = "auto"
) -> Model:
    """Open a model from `train` or `export`. `method` is for one that a script or notebook defines."""
    if method:
        use_method(method)
    model = Model(Path(path).expanduser(), None, device, precision)
    if method and method.name != model.method.name:
        raise UserError(f"{path} is a model of {model.method.name}, not of {method.name}.")
    return model
