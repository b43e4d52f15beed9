"""Reads the split files that other groups publish."""

import json
import re
from pathlib import Path
from typing import Any

import yaml

from vsbench.io.errors import UserError, user_errors
from vsbench.io.files import read_text

_SPELLINGS = {"train": ["train"], "test": ["test"], "validation": ["val", "valid", "validation"]}
"""What each list may be called, with or without `_keys` at its end."""


def read_splits(path: Path) -> list[dict[str, list[str]]]:
    """Each fold's `train`, `test` and perhaps `validation` keys, as the file spells them."""
    content = read_text(path)
    with user_errors(f"{path} can't be parsed", ValueError, RecursionError, yaml.YAMLError):
        match path.suffix.lower():
            case ".json":
                entries = json.loads(content)
            case ".txt" if not re.search(r"""test(_keys)?["']?\s*:""", content):
                entries = _lines(content)
            case _:
                # This loader builds only text, so a video called 007 or `no` keeps its name.
                entries = yaml.load(content, yaml.BaseLoader)
    entries = [entries] if isinstance(entries, dict) else entries
    if not (entries and isinstance(entries, list) and all(map(_is_split, entries))):
        raise UserError(f"{path} must be a list of splits, each with lists `train_keys` and `test_keys`.")
    return [
        {part: [str(key).strip().replace("\\", "/") for key in keys] for part, keys in _parts(entry).items()}
        for entry in entries
    ]


def _parts(entry: dict[str, Any]) -> dict[str, Any]:
    parts = {}
    for part, words in _SPELLINGS.items():
        names = (word + end for end in ("_keys", "") for word in words)
        parts[part] = next(filter(None, map(entry.get, names)), None)
    return {part: keys for part, keys in parts.items() if keys or part != "validation"}


def _is_split(entry: Any) -> bool:
    lists = _parts(entry).values() if isinstance(entry, dict) else [None]
    return all(keys and isinstance(keys, list) and {*map(type, keys)} <= {str, int} for keys in lists)


def _lines(content: str) -> list[dict[str, list[str]]]:
    """Parse CSTA's layout, which has one `dataset/split/train keys/test keys` on each line."""
    entries = []
    for number, line in enumerate(content.splitlines(), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if line.count("/") != 3:
            raise ValueError(f"line {number} is not `dataset/split/train keys/test keys`")
        dataset, _, *parts = line.split("/")
        keys = ([f"{dataset}/{key.strip()}" for key in part.split(",") if key.strip()] for part in parts)
        entries.append(dict(zip(("train", "test"), keys, strict=True)))
    return entries
