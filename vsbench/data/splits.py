"""Turns a protocol's folds, or another group's split file, into lists of videos."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import yaml

from vsbench.errors import UserError, blame
from vsbench.files import read_text
from vsbench.protocol import Protocol, Split
from vsbench.task import Fold


def with_splits(protocol: Protocol, path: Path | None) -> Protocol:
    """The protocol with its folds replaced by a JSON or YAML list of `train_keys` and `test_keys`."""
    if path is None:
        return protocol
    with blame(f"{path} can't be parsed", ValueError, yaml.YAMLError):
        entries = (json.loads if path.suffix.lower() == ".json" else yaml.safe_load)(read_text(path))
    parts = ("train_keys", "test_keys")
    if not (entries and isinstance(entries, list)) or not all(
        isinstance(entry, dict) and all(entry.get(p) and isinstance(entry[p], list) for p in parts)
        for entry in entries
    ):
        raise UserError(f"{path} must be a list of splits, each with lists `train_keys` and `test_keys`.")
    folds = []
    for number, entry in enumerate(entries):
        keys = [[str(key).strip().replace("\\", "/").rpartition("/") for key in entry[p]] for p in parts]
        if len(files := {file for part in keys for file, _, _ in part}) > 1:
            raise UserError(
                f"{path}: split {number} draws on {len(files)} dataset files. "
                "Name training-only files in a protocol's `train_files` instead."
            )
        train, test = ([name for _, _, name in part] for part in keys)
        _check_apart(f"{path}: split {number}", train, test)
        folds.append(Split(train=[*train], test=[*test]))
    return protocol.model_copy(update={"folds": folds, "splits": path.name})


def resolve_folds(protocol: Protocol, keys: Sequence[str], extra: Sequence[str] = ()) -> list[Fold]:
    """`keys` are the dataset's videos in order, and `extra` those that only train."""
    if isinstance(protocol.folds, int):
        if protocol.folds > len(keys):
            raise UserError(f"{protocol.name} has {protocol.folds} folds, and there are {len(keys)} videos.")
        splits = [Split(test=[*keys[first :: protocol.folds]]) for first in range(protocol.folds)]
    else:
        splits = protocol.folds
    folds = []
    for number, split in enumerate(splits):
        where = f"Fold {number} of {protocol.splits or protocol.name}"
        test = _named(where, split.test, keys)
        train = _named(where, split.train, keys) if split.train else sorted(set(keys) - set(test))
        _check_apart(where, train, test)
        training, testing = set() if protocol.transfer else set(train), set(test)
        fold = Fold([*(key for key in keys if key in training), *extra], [k for k in keys if k in testing])
        if not fold.train:
            raise UserError(f"{where} leaves no video to train on. Test fewer, or add `train_files`.")
        folds.append(fold)
    return folds


def _named(where: str, names: Sequence[int | str], keys: Sequence[str]) -> list[str]:
    known: dict[int | str, str] = {key: key for key in keys}
    known.update({n: f"video_{n}" if f"video_{n}" in known else key for n, key in enumerate(keys, 1)})
    if absent := [name for name in names if name not in known]:
        raise UserError(f"{where} needs video {absent[0]!r}, which the data lacks. Check --data.")
    return [known[name] for name in names]


def _check_apart(where: str, train: list[str], test: list[str]) -> None:
    if both := sorted(set(train) & set(test)):
        raise UserError(
            f"{where} has {', '.join(both)} in both its train and test sets. They must not overlap."
        )
    if twice := [key for key, count in Counter(test).items() if count > 1]:
        raise UserError(f"{where} tests {twice[0]} twice.")
