"""Protocols: validated TOML files that fix the splits, seeds, metrics and choice of delta."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from vsbench.data.split_files import read_splits
from vsbench.errors import UserError, blame, unknown
from vsbench.files import digest, read_text

_PACKAGE = Path(__file__).parent
# A wheel holds the protocols inside the package. An editable install finds them one level up.
BUILT_IN = _PACKAGE / "protocols" if (_PACKAGE / "protocols").is_dir() else _PACKAGE.parent / "protocols"

Keys = Annotated[list[int | str], Field(min_length=1)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Split(_Table):
    """Videos by name, or by number counted from 1. Without `train`, all the others train."""

    test: Keys
    train: Keys | None = None


class Delta(_Table):
    rule: Literal["fixed", "per-dataset", "per-fold", "label-free"] = "fixed"
    values: list[Annotated[float, Field(ge=0, le=1)]] = Field(default=[0.5], min_length=1)

    @model_validator(mode="after")
    def _one_fixed_value(self) -> Self:
        if self.rule == "fixed" and len(self.values) > 1:
            raise ValueError("a fixed delta has one value")
        return self

    @property
    def uses_test_labels(self) -> bool:
        return self.rule in ("per-dataset", "per-fold")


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
    numbering: Literal["file", "standard"] | None = None
    """What `video_N` means, where a file numbers a standard dataset's videos in an order of its own."""
    seeds: int = Field(default=5, ge=1)
    budget: float = Field(default=0.15, gt=0, le=1)
    reduction: Literal["mean", "max"] = "mean"
    ranks: bool = True
    delta: Delta = Delta()
    settings: dict[str, dict[str, Any]] = {}

    @model_validator(mode="after")
    def _named_after_its_own_folds(self) -> Self:
        """A stored protocol may name a split file that its folds never came from."""
        read = isinstance(self.folds, list) and all(
            fold.train and all(isinstance(key, str) for key in (*fold.train, *fold.test))
            for fold in self.folds
        )
        if not read:
            object.__setattr__(self, "splits", "")
        return self

    @property
    def identity(self) -> str:
        """Equal for protocols whose results may share a table. The data's content is judged apart."""
        apart = {"description", "seeds", "settings", "data", "train_files"}
        table = self.model_dump(exclude=apart if self.numbering else {*apart, "numbering"})
        for fold in table["folds"] if self.splits else ():
            # Where all of a fold's keys have the same path, it says nothing about which videos they are.
            if len({key.rpartition("/")[0] for keys in fold.values() for key in keys}) == 1:
                fold.update({part: [key.rpartition("/")[2] for key in keys] for part, keys in fold.items()})
        return digest(table)

    def with_splits(self, path: Path) -> "Protocol":
        folds = [Split.model_validate(fold) for fold in read_splits(path)]
        return self.model_copy(update={"folds": folds, "splits": path.name})

    def chosen_folds(self, count: int, folds: Sequence[int] | None) -> list[int]:
        """The folds that were asked for, of the `count` that the protocol has on its data."""
        chosen = sorted(set(range(count) if folds is None else folds))
        if not chosen or not set(chosen) <= set(range(count)):
            raise UserError(f"{self.name} has folds 0 to {count - 1}. Ask for some of those.")
        return chosen


def built_in() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.toml"))


def load_protocol(name: str | Path) -> Protocol:
    """A built-in protocol by name, or a TOML file by path."""
    path = _locate(str(name), Path())
    table = _read(path, ())
    try:
        return Protocol.model_validate(table)
    except ValidationError as error:
        # Of the forms that a field may take, the one that got furthest is the one that was meant.
        worst = max(error.errors(), key=lambda each: len(each["loc"]))
        where = [
            str(part) for part in worst["loc"] if "[" not in str(part) and "constrained" not in str(part)
        ]
        if worst["type"] == "extra_forbidden":
            nested: dict[str, type[BaseModel]] = {"delta": Delta, "folds": Split}
            valid = (nested[where[0]] if where[1:] else Protocol).model_fields
            raise UserError(f"{path}: {unknown('key', where[-1], [*valid, 'extends'])}") from None
        raise UserError(f"{path}: {'.'.join(where)}: {worst['msg']}.") from None


def _locate(name: str, folder: Path) -> Path:
    if name in built_in():
        return BUILT_IN / f"{name}.toml"
    path = folder / Path(name).expanduser()
    if path.is_file():
        return path.resolve()
    if path.suffix == ".toml":
        raise UserError(f"There is no protocol file at {path}.")
    raise unknown("protocol", name, built_in())


def _read(path: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    if path in children:
        raise UserError(f"{path} extends itself. Remove one `extends`.")
    with blame(f"{path} is not valid TOML", tomllib.TOMLDecodeError):
        table = tomllib.loads(read_text(path))
    with blame(f"{path}: `data` and `splits` are paths, and `train_files` a list of paths", TypeError):
        if "data" in table:
            table["data"] = str(path.parent / Path(table["data"]).expanduser())
        if isinstance(table.get("train_files"), list):
            table["train_files"] = [str(path.parent / Path(p).expanduser()) for p in table["train_files"]]
        splits = path.parent / Path(table["splits"]).expanduser() if table.get("splits") else None
    if splits and "folds" in table:
        raise UserError(f"{path} sets both `folds` and `splits`. Keep one of them.")
    if splits or "folds" in table:
        table |= {"folds": read_splits(splits), "splits": splits.name} if splits else {"splits": ""}
    if isinstance(table.get("folds"), list):
        table["folds"] = [{"test": fold} if isinstance(fold, list) else fold for fold in table["folds"]]
    parent = table.pop("extends", None)
    base = _read(_locate(str(parent), path.parent), (*children, path)) if parent else {}
    return _merge(base | {"name": path.stem, "description": ""}, table)


def _merge(base: dict[str, Any], table: dict[str, Any]) -> dict[str, Any]:
    nested = [key for key in table if isinstance(table[key], dict) and isinstance(base.get(key), dict)]
    return base | table | {key: _merge(base[key], table[key]) for key in nested}
