"""The contents of a protocol file: the splits, the seeds, the metrics and how delta is chosen."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from vsbench.io.errors import UserError
from vsbench.io.files import digest

Keys = Annotated[list[int | str], Field(min_length=1)]


def _optional(default: Any, **bounds: Any) -> Any:
    """A key that is written only where it is set, so that a protocol without it keeps its identity."""
    return Field(default=default, exclude_if=lambda value: value == default, **bounds)


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Split(_Table):
    """One fold's videos, by name or by number from 1. Without `train`, all the other videos train."""

    test: Keys
    train: Keys | None = None
    validation: Keys | None = _optional(None)


class Sweep(_Table):
    """The values of delta to train with, and the name of the selection rule that chooses among them."""

    rule: Literal["fixed", "per-dataset", "per-fold", "label-free", "validation"] = "fixed"
    values: list[Annotated[float, Field(ge=0, le=1)]] = Field(default=[0.5], min_length=1)

    @model_validator(mode="after")
    def _one_fixed_value(self) -> Self:
        if self.is_fixed and len(self.values) > 1:
            raise ValueError("a fixed delta has one value")
        return self

    @property
    def is_fixed(self) -> bool:
        return self.rule == "fixed"


class Protocol(_Table):
    name: str
    version: int = Field(default=1, ge=1)
    description: str = ""
    task: str = "summary"
    dataset: str = ""
    data: str | None = None
    train_files: list[str] = []
    transfer: bool = False
    folds: Annotated[int, Field(ge=1)] | Annotated[list[Split], Field(min_length=1)] = 5
    splits: str = ""
    """The name of the split file that `folds` were read from."""
    splits_beside: str = _optional("")
    """The name or pattern of a split file beside the dataset, which gives the folds unless `splits` has."""
    validation: float = _optional(0.0, ge=0, lt=1)
    """The share of each fold's training videos to hold out for validation, if the fold names none."""
    numbering: Literal["file", "standard"] | None = None
    """What `video_N` means, where a file numbers a standard dataset's videos in an order of its own."""
    seeds: int = Field(default=5, ge=1)
    budget: float = Field(default=0.15, gt=0, le=1)
    reduction: Literal["mean", "max"] = "mean"
    ranks: bool = True
    columns: list[str] = _optional([])
    """Metrics that the terminal shows beside the main ones."""
    delta: Sweep = Sweep()
    settings: dict[str, dict[str, Any]] = {}

    @model_validator(mode="after")
    def _named_after_its_own_folds(self) -> Self:
        """Forget the split file's name if these folds can't have come from it, as in some old requests."""
        read = isinstance(self.folds, list) and all(
            fold.train and all(isinstance(key, str) for key in (*fold.train, *fold.test))
            for fold in self.folds
        )
        if not read:
            object.__setattr__(self, "splits", "")
        return self

    @property
    def identity(self) -> str:
        """A hash that is equal for protocols whose results may share a table, if their data is the same."""
        apart = {"description", "seeds", "settings", "data", "train_files", "splits_beside", "columns"}
        return _identity(self.model_dump_json(exclude=apart if self.numbering else {*apart, "numbering"}))

    def with_splits(self, name: str, folds: Sequence[Any]) -> Self:
        """The same protocol, with the folds of the split file that has this name."""
        return self.model_copy(update={"folds": list(map(Split.model_validate, folds)), "splits": name})

    def chosen_folds(self, count: int, folds: Sequence[int] | None) -> list[int]:
        """Check the fold numbers that the user asked for. None means all `count` of them."""
        chosen = sorted(set(range(count) if folds is None else folds))
        if not chosen or not set(chosen) <= set(range(count)):
            raise UserError(f"{self.name} has folds 0 to {count - 1}. Ask for some of those.")
        return chosen


@lru_cache(maxsize=32)
def _identity(content: str) -> str:
    """Cached, because a split file may list 30,000 videos."""
    table = json.loads(content)
    for fold in table["folds"] if table["splits"] else ():
        # Where all of a fold's keys have the same path, it says nothing about which videos they are.
        if len({key.rpartition("/")[0] for keys in fold.values() for key in keys}) == 1:
            fold.update({part: [key.rpartition("/")[2] for key in keys] for part, keys in fold.items()})
    return digest(table)
