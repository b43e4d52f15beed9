"""What a plugin describes a method with: its `fit` function, its settings and its checkpoints."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, is_dataclass
from pkgutil import resolve_name
from typing import Any, Literal

from vsbench.api.context import Context
from vsbench.io.errors import UserError

Seen = Literal["none", "validation", "training", "test"]
"""Which labels a result has seen. If it saw several kinds, it goes by the last of them in this list."""
INPUTS = {"captions": "--captions", "frames": "--videos", "query": ""}
"""The raw inputs that a method may declare, and the option that gives each. The dataset gives the query."""
VALIDATION_SCORE = "validation_score"
"""The statistic that vsbench adds to each checkpoint, where a rule selects on validation labels."""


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
    """Which checkpoint counts: the last one, or the one with the least or greatest `stat` from `start` on.

    "validation" takes the one that scores best on the fold's validation items, or the last if there are none.
    """

    kind: Literal["last", "least", "greatest", "validation"] = "last"
    stat: str = ""
    start: int = 0

    def __post_init__(self) -> None:
        if self.kind not in ("last", "least", "greatest", "validation"):
            raise ValueError(
                f"a Rule's kind is 'last', 'least', 'greatest' or 'validation', not {self.kind!r}"
            )
        if self.kind == "validation" and self.stat:
            raise ValueError("Rule('validation') takes no statistic: it uses the task's first metric")

    @property
    def needs_stat(self) -> bool:
        return self.kind in ("least", "greatest")

    def __str__(self) -> str:
        start = f" from checkpoint {self.start} on" if self.start else ""
        if self.kind == "validation":
            return f"best on the validation videos{start}, or last if there are none"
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
    streams: Sequence[str] = ()
    """The streams that it needs in `video.streams`, such as ("text",)."""
    optional_streams: Sequence[str] = ()
    """Streams that it uses if the user gives them. With and without them, it has different rows."""
    supervised: bool = False
    """Whether it trains on labels, which it then finds in `context.labels`."""
    inputs: Sequence[str] = ()
    """Which of "captions", "query" and "frames" it needs. "captions|frames" takes the first one given."""
    trains: bool = True
    """If not, `fit` gets no training items and yields one checkpoint, and each item is predicted once."""

    def __post_init__(self) -> None:
        if not is_dataclass(self.config):
            raise TypeError(f"the config of {self.name} must be a dataclass")
        self.config()  # every setting needs a default
        if self.select.needs_stat and (not self.select.stat or self.select.start < 0):
            raise ValueError(f"the Rule of {self.name} needs a statistic, and a start of 0 or more")
        for names in (self.streams, self.optional_streams):
            if isinstance(names, str) or not all(re.fullmatch(r"[\w-]+", name) for name in names):
                raise ValueError(f'the streams of {self.name} must be a tuple of words, such as ("text",)')
        if isinstance(self.inputs, str) or not all({*each.split("|")} <= {*INPUTS} for each in self.inputs):
            raise ValueError(f"the inputs of {self.name} must be a tuple from among {', '.join(INPUTS)}")
        if not self.trains and (self.supervised or self.load or self.select != Rule()):
            raise ValueError(f"{self.name} doesn't train, so it takes no `supervised`, `load` or `select`")

    def inputs_from[T](self, given: Mapping[str, T], options: Mapping[str, str] = INPUTS) -> dict[str, T]:
        """Those of the given raw inputs that the method gets. It refuses to go without one that it needs."""
        found = {}
        for choices in (each.split("|") for each in self.inputs):
            if not (name := next((each for each in choices if each in given), None)):
                remedy = " or ".join(options[each] for each in choices)
                raise UserError(f"{self.name} needs {' or '.join(choices)}. Add {remedy}.")
            found[name] = given[name]
        return dict(sorted(found.items()))

    def streams_from[T](self, given: Mapping[str, T]) -> dict[str, T]:
        """Those of the given streams that the method declares. It refuses to go without one that it needs."""
        if absent := [name for name in self.streams if name not in given]:
            raise UserError(f"{self.name} needs the stream '{absent[0]}'. Add --stream {absent[0]}=FILE.")
        return {name: given[name] for name in sorted({*self.streams, *self.optional_streams} & given.keys())}


def setting[T](default: T, description: str, *, output: bool = False, **bounds: float) -> T:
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
