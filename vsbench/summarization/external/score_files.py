"""Reads the score files that the field's code writes."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import h5py

from vsbench.io.errors import UserError, user_errors
from vsbench.io.files import natural_key, read_text, without_repeats
from vsbench.io.hdf5 import MAX_VALUES, open_hdf5
from vsbench.io.npz import read_npz
from vsbench.summarization.datasets.catalog import CATALOG
from vsbench.summarization.datasets.fields import video_names
from vsbench.summarization.datasets.origins import dataset_in

SUFFIXES = (".h5", ".hdf5", ".json", ".npz")
FIELDS = ("score", "scores", "importance_scores", "machine_scores", "machine_summary", "summary")
"""Where a video's entry may hold its prediction. The first that is there counts."""
_MAX_DEPTH = 8


class RawScores(NamedTuple):
    scores: Any
    names: tuple[str, ...] = ()
    """What the entry itself calls its video."""


@dataclass(frozen=True)
class Predictions:
    """One training's scores: for each epoch in order, a file and its scores by video."""

    path: Path
    epochs: list[tuple[Path, dict[str, RawScores]]]


def read_predictions(paths: Sequence[Path], dataset: str) -> Iterator[Predictions]:
    for path in paths:
        if not path.is_dir():
            yield Predictions(path, [(path, read_scores(path))])
        elif _is_split(path):
            files = sorted(
                (each for each in _files(path, dataset) if epoch_of(each) is not None), key=epoch_of
            )
            if not files:
                raise UserError(f"{path} holds no file with an epoch number at the end of its name.")
            if twice := [epoch for epoch, count in Counter(map(epoch_of, files)).items() if count > 1]:
                raise UserError(
                    f"{path} holds several files for epoch {twice[0]}. Keep one run's files there."
                )
            yield Predictions(path, [(each, read_scores(each)) for each in files])
        elif inside := sorted(filter(_is_split, path.iterdir())) or _files(path, dataset):
            yield from read_predictions(inside, dataset)
        else:
            raise UserError(f"{path} holds no {', '.join(SUFFIXES)} file, and no splitN folder.")


def _is_split(path: Path) -> bool:
    return path.is_dir() and re.fullmatch(r"split[-_]?\d+", path.name, re.IGNORECASE) is not None


def epoch_of(path: Path) -> Any:
    """The number that ends a name. Some code calls the untrained model's epoch -1."""
    found = re.search(r"((?<=_)-)?\d+$", path.stem)
    return int(found[0]) if found else None


def _files(folder: Path, dataset: str) -> list[Path]:
    """The folder's score files, less those named after another standard dataset."""
    others = CATALOG.keys() - {dataset} if dataset in CATALOG else ()
    files = [each for each in folder.glob("[!.]*") if each.suffix.lower() in SUFFIXES]
    return sorted((f for f in files if dataset_in(f.name) not in others), key=lambda f: natural_key(f.name))


def read_scores(path: Path) -> dict[str, RawScores]:
    match path.suffix.lower():
        case ".json":
            with user_errors(f"{path} can't be read as JSON", ValueError, RecursionError):
                content = json.loads(read_text(path), object_pairs_hook=without_repeats)
            if not isinstance(content, dict):
                raise UserError(f"{path} must map each video's name to its scores.")
            return _entries(path, content)
        case ".npz":
            return _entries(path, read_npz(path))
        case ".h5" | ".hdf5":
            with open_hdf5(path) as file, user_errors(f"{path} is damaged", KeyError, ValueError, TypeError):
                return _entries(path, file)
    raise UserError(
        f"{path} is not a folder, or a {', '.join(SUFFIXES)} file."
        if path.exists()
        else f"{path} does not exist."
    )


def _entries(path: Path, content: Any, parents: tuple[str, ...] = ()) -> dict[str, RawScores]:
    """Each video's entry. Groups around the videos, such as one for a dataset, become a path in the key."""
    if len(parents) > _MAX_DEPTH:
        raise UserError(f"{path} has groups more than {_MAX_DEPTH} deep.")
    found = {}
    for name, value in content.items():
        key = "/".join((*parents, name.strip()))
        if not isinstance(value, dict | h5py.Group):
            found[key] = RawScores(_values(value))
        elif field := next((each for each in FIELDS if each in value), None):
            is_json = isinstance(value, dict)
            names = (str(value.get("video_name", "")),) if is_json else video_names(value)
            found[key] = RawScores(_values(value[field]), names)
        else:
            found |= _entries(path, value, (*parents, name.strip()))
    return found


def _values(value: Any) -> Any:
    if not isinstance(value, h5py.HLObject):
        return value
    return value[()] if isinstance(value, h5py.Dataset) and (value.size or 0) <= MAX_VALUES else None
