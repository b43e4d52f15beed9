"""Reads a folder of train, val and test JSON Lines files, with optional frame features."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from vsbench import Dataset, Fold, UserError
from vsbench.api import Array
from vsbench.data.hdf5 import Unfit, numbers, open_hdf5, text
from vsbench.data.videos import unit_length
from vsbench.errors import blame
from vsbench.files import read_text
from vsbench.task import NO_BACKBONE
from vsbench_tcr.item import Talk

PARTS = ("train", "val", "test")


class Line(BaseModel, coerce_numbers_to_str=True):
    id: str
    title: str
    sentences: list[str] | None
    frame_ocr: list[str] | None = None
    cover_index: int | None = Field(default=None, ge=0)


def read_lines(path: Path) -> dict[str, Line]:
    lines: dict[str, Line] = {}
    for number, content in enumerate(read_text(path).split("\n"), 1):
        if not content.strip():
            continue
        with blame(f"{path}, line {number}", ValueError):
            try:
                line = Line.model_validate(json.loads(content))
            except ValidationError as error:
                first = error.errors()[0]
                raise ValueError(
                    f"{'.'.join(map(str, first['loc'])) or 'the line'}: {first['msg']}"
                ) from None
            except json.JSONDecodeError as error:
                raise ValueError(f"not valid JSON at column {error.colno} ({error.msg})") from None
            if line.id in lines:
                raise ValueError(f"the id {line.id} is there twice")
        lines[line.id] = line
    if not lines:
        raise UserError(f"{path} holds no samples.")
    return lines


@dataclass
class Frames:
    features: dict[str, Array]
    backbone: str | None = None


def read_frames(folder: Path, ids: set[str]) -> Frames:
    path = folder / "features.h5"
    if not path.exists():
        return Frames({})
    with open_hdf5(path) as file, blame(path, Unfit):
        arrays = {name: numbers(file, name) for name in sorted(ids) if name in file}
        backbone = text(file.attrs["backbone"]) if "backbone" in file.attrs else None
    if not arrays:
        raise UserError(f"{path} has no dataset named after a sample's id.")
    arrays = {name: array for name, array in arrays.items() if array.size}
    for name, array in arrays.items():
        if array.ndim != 2 or array.shape[1] != next(iter(arrays.values())).shape[-1]:
            raise UserError(
                f"{path}: {name} has shape {array.shape}, not (frames, dim) with the others' dim."
            )
    return Frames({name: unit_length(array) for name, array in arrays.items()}, backbone)


def read_folder(folder: Path, parts: tuple[str, ...] = PARTS) -> Dataset:
    """Training and validation items keep their titles. Test items lose theirs here."""
    lines = {part: read_lines(folder / f"{part}.jsonl") if part in parts else {} for part in PARTS}
    for part in ("train", "val"):
        if both := sorted(lines[part].keys() & lines["test"].keys()):
            raise UserError(
                f"{both[0]} is in both {part}.jsonl and test.jsonl of {folder}. Remove it from one."
            )
    frames = read_frames(folder, {name for part in PARTS for name in lines[part]})
    items, keys = {}, {}
    for part in PARTS:
        keys[part] = [name if part == "test" else f"{part}/{name}" for name in lines[part]]
        for key, line in zip(keys[part], lines[part].values(), strict=True):
            talk = Talk(
                tuple(line.sentences or ()), tuple(line.frame_ocr or ()), frames.features.get(line.id)
            )
            if talk.frames is not None and (line.cover_index or 0) >= len(talk.frames):
                raise UserError(
                    f"{part}.jsonl: the cover_index of {line.id} is past its {len(talk.frames)} frames."
                )
            items[key] = talk if part == "test" else replace(talk, title=line.title)
    dims = [each.shape[1] for each in frames.features.values()]
    features = f"text, {frames.backbone or 'frames'} ({dims[0]}-d)" if dims else "text"
    fold = Fold(keys["train"], keys["test"], keys["val"])
    backbone = frames.backbone if dims else NO_BACKBONE
    return Dataset(items, [fold], f"{folder.name}: {features}", backbone, frames.backbone == "synthetic")
