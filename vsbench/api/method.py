"""What a plugin describes a method with: its `fit` function, its settings and its checkpoints."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, is_dataclass
from pkgutil import resolve_name
from typing import Any, Literal, TypeVar

from vsbench.api.context import Context

T = TypeVar("T")


@dataclass(frozen=True)
class Checkpoint:
    """A model at one point in its training. vsbench finishes using it before `fit` continues."""

    predict: Callable[[Any], Any]
    """Takes a test item and returns its prediction. For a Video, that is one score for each step."""
    stats: Mapping[str, float] = field(default_factory=dict)
    """Values from training, such as the loss. The method's Rule can choose by one of them."""
    weights: Callable[[], Mapping[str, Any]] | Mapping[str, Any] | None = None
    """Named arrays or a torch `state_dict`, or a function that returns them, such as `model.state_dict`."""
    batched: bool = False
    """Whether `predict` takes a list of items and returns a list of predictions."""

    def named_weights(self) -> Mapping[str, Any] | None:
        return self.weights() if callable(self.weights) else self.weights

    def predict_all(self, items: Sequence[Any]) -> list[Any]:
        return list(self.predict(list(items))) if self.batched else [self.predict(item) for item in items]


@dataclass(frozen=True)
class Rule:
    """Which checkpoint counts: the last one, or the one with the least or greatest `stat` from `start` on."""

    kind: Literal["last", "least", "greatest"] = "last"
    stat: str = ""
    start: int = 0

    def __post_init__(self) -> None:
        if self.kind not in ("last", "least", "greatest"):
            raise ValueError(f"a Rule's kind is 'last', 'least' or 'greatest', not {self.kind!r}")

    def __str__(self) -> str:
        start = f" from checkpoint {self.start} on" if self.start else ""
        return "last" if self.kind == "last" else f"{self.kind} {self.stat}{start}"


@dataclass(frozen=True)
class NoSettings:
    pass


@dataclass(frozen=True)
class Method:
    name: str
    fit: Callable[[Sequence[Any], Any, Context], Iterator[Checkpoint]]
    config: type[Any] = NoSettings
    """A dataclass whose fields, each with a default, are the method's settings."""
    description: str = ""
    select: Rule = field(default_factory=Rule)
    load: Callable[[Any, Any, Context], Checkpoint] | None = None
    """Rebuilds a checkpoint from its weights, for saved models."""
    reference: bool = False
    """Whether `compare` always shows the method, and runs it first if nobody has."""
    task: str = "summary"
    trial: Mapping[str, Any] = field(default_factory=dict)
    """Settings that keep `vsbench check` quick. It cuts every count of epochs to 2 anyway."""
    upgrade: Callable[[Mapping[str, Any]], tuple[str, Mapping[str, Any]]] | None = None
    """Reads the settings of a stored run or model, which an earlier version of the plugin may have written.

    It returns the name of the method and the settings that mean the same today.
    """
    deterministic: bool = False
    """Whether the method draws no random number. If so, one job serves all the seeds."""

    def __post_init__(self) -> None:
        if not is_dataclass(self.config):
            raise TypeError(f"the config of {self.name} must be a dataclass")
        self.config()  # every setting needs a default
        if self.select.kind != "last" and (not self.select.stat or self.select.start < 0):
            raise ValueError(f"the Rule of {self.name} needs a statistic, and a start of 0 or more")


def setting(default: T, description: str, *, output: bool = False, **bounds: float) -> T:
    """A field of a method's config, with its help text and any of the bounds ge, gt, le and lt.

    If a setting names a file or folder, a change to its content trains afresh. `output` turns that off, for
    a path that the method writes to.
    """
    return field(default=default, metadata={"description": description, "output": output, **bounds})


@dataclass(frozen=True)
class Lazy:
    target: str

    def __call__(self, *args: Any) -> Any:
        return resolve_name(self.target)(*args)


def lazy(target: str) -> Callable[..., Any]:
    """Stands for the function 'package.module:name', and imports it only when it is first called."""
    return Lazy(target)
