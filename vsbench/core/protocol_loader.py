"""Reads protocols from TOML files: the installed ones by name, and a user's by path."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from vsbench.api.protocol import Protocol, Split, Sweep
from vsbench.core.registry import get_task, headings_of, registry
from vsbench.core.split_files import read_splits
from vsbench.io.errors import UserError, unknown, user_errors
from vsbench.io.files import Location, as_list, as_path, read_text


def built_in() -> list[str]:
    return sorted(registry().entries["protocol"])


def load_protocol(name: Location, splits: Location | None = None) -> Protocol:
    """An installed protocol by name, or a TOML file by path. The split file `splits` replaces its folds."""
    path = _locate(str(name), Path())
    table = _read(path, ())
    try:
        protocol = Protocol.model_validate(table)
    except ValidationError as error:
        # Of the forms that a field may take, the one that got furthest is the one that was meant.
        worst = max(error.errors(), key=lambda each: len(each["loc"]))
        where = [part for part in map(str, worst["loc"]) if "[" not in part and "constrained" not in part]
        if worst["type"] == "extra_forbidden":
            nested: dict[str, type[BaseModel]] = {"delta": Sweep, "folds": Split}
            valid = (nested[where[0]] if where[1:] else Protocol).model_fields
            raise UserError(f"{path}: {unknown('key', where[-1], [*valid, 'extends'])}") from None
        raise UserError(f"{path}: {'.'.join(where)}: {worst['msg']}.") from None
    for column in protocol.columns:
        if column not in (known := headings_of(get_task(protocol.task))):
            raise UserError(f"{path}: {unknown('metric', column, known)}")
    if split_file := as_path(splits):
        return protocol.with_splits(split_file.name, read_splits(split_file))
    return protocol


def load_protocols(names: Location | Sequence[Location] | None, splits: Location | None) -> list[Protocol]:
    """The protocols that a command which reads results is limited to. There may be none."""
    if splits and not names:
        raise UserError("--splits replaces a protocol's folds. Name that protocol with --protocol.")
    return [load_protocol(each, splits) for each in as_list(names)]


def origin_of(name: Location, splits: Location | None) -> dict[str, str]:
    """The --protocol and --splits that name the same protocol from any folder."""
    protocol = name if name in built_in() else as_path(name)
    return {"protocol": str(protocol)} | ({"splits": str(as_path(splits))} if splits else {})


def _locate(name: str, folder: Path) -> Path:
    if name in built_in():
        return Path(registry().entry("protocol", name).value)
    path = folder / Path(name).expanduser()
    if path.is_file():
        return path.resolve()
    if path.suffix == ".toml":
        raise UserError(f"There is no protocol file at {path}.")
    raise unknown("protocol", name, built_in())


def _read(path: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    if path in children:
        raise UserError(f"{path} extends itself. Remove one `extends`.")
    with user_errors(f"{path} is not valid TOML", tomllib.TOMLDecodeError):
        table = tomllib.loads(read_text(path))
    with user_errors(f"{path}: `data` and `splits` are paths, and `train_files` a list of paths", TypeError):
        if "data" in table:
            table["data"] = str(path.parent / Path(table["data"]).expanduser())
        if isinstance(table.get("train_files"), list):
            table["train_files"] = [str(path.parent / Path(p).expanduser()) for p in table["train_files"]]
        splits = path.parent / Path(table["splits"]).expanduser() if table.get("splits") else None
    if splits and "folds" in table:
        raise UserError(f"{path} sets both `folds` and `splits`. Keep one of them.")
    if splits or "folds" in table:
        table |= {"folds": read_splits(splits), "splits": splits.name} if splits else {"splits": ""}
        table["splits_beside"] = ""
    if isinstance(table.get("folds"), list):
        table["folds"] = [{"test": fold} if isinstance(fold, list) else fold for fold in table["folds"]]
    parent = table.pop("extends", None)
    base = _read(_locate(str(parent), path.parent), (*children, path)) if parent else {}
    return _merge(base | {"name": path.stem, "description": ""}, table)


def _merge(base: dict[str, Any], table: dict[str, Any]) -> dict[str, Any]:
    nested = [key for key in table if isinstance(table[key], dict) and isinstance(base.get(key), dict)]
    return base | table | {key: _merge(base[key], table[key]) for key in nested}
