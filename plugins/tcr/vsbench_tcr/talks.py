"""Reads a folder of train, val and test JSON Lines files, with optional frame features."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from vsbench import NO_BACKBONE, Array, Dataset, Fold, UserError
from vsbench.io.arrays import is_copy, unit_length
from vsbench.io.errors import user_errors
from vsbench.io.files import read_text
from vsbench.io.hdf5 import InvalidData, as_text, open_hdf5, read_numbers
from vsbench_tcr.item import Talk

PARTS = ("train", "val", "test")
DISTINCTIVE = 100
"""Letters from which two equal transcripts are one video, whatever their titles."""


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
        with user_errors(f"{path}, line {number}", ValueError):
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
    with open_hdf5(path) as file, user_errors(path, InvalidData):
        arrays = {name: read_numbers(file, name) for name in sorted(ids) if name in file}
        backbone = as_text(file.attrs["backbone"]) if "backbone" in file.attrs else None
    if not arrays:
        raise UserError(f"{path} has no dataset named after a sample's id.")
    arrays = {name: array for name, array in arrays.items() if array.size}
    for name, array in arrays.items():
        if array.ndim != 2 or array.shape[1] != next(iter(arrays.values())).shape[-1]:
            raise UserError(
                f"{path}: {name} has shape {array.shape}, not (frames, dim) with the others' dim."
            )
    return Frames({name: unit_length(array) for name, array in arrays.items()}, backbone)


def _letters(*texts: str) -> str:
    return re.sub(r"[\W_]", "", "".join(texts)).casefold()


def _signature(line: Line) -> tuple[str, str]:
    """Equal for two copies of a sample, whatever their case, punctuation and breaks between sentences."""
    words = _letters(*(line.sentences or line.frame_ocr or ()))
    return words, "" if len(words) >= DISTINCTIVE else _letters(line.title)


def _check_unseen(folder: Path, lines: dict[str, dict[str, Line]], frames: dict[str, Array]) -> None:
    """Refuse a test sample that also trains or validates, under its own id or another."""
    tested = defaultdict(list)
    for line in lines["test"].values():
        tested[_signature(line)].append(line.id)
    for part in ("train", "val"):
        for name, line in lines[part].items():
            if name in lines["test"]:
                raise UserError(
                    f"{name} is in both {part}.jsonl and test.jsonl of {folder}. Remove it from one."
                )
            words, _ = signature = _signature(line)
            for twin in tested.get(signature, ()):
                filmed = name in frames and twin in frames
                if len(words) >= DISTINCTIVE or (is_copy(frames[name], frames[twin]) if filmed else words):
                    raise UserError(
                        f"{twin} in test.jsonl of {folder} repeats {name} in {part}.jsonl. Remove one."
                    )


def read_folder(folder: Path, parts: tuple[str, ...] = PARTS) -> Dataset:
    """Training and validation items keep their titles. Test items lose theirs here."""
    lines = {part: read_lines(folder / f"{part}.jsonl") if part in parts else {} for part in PARTS}
    frames = read_frames(folder, {name for part in PARTS for name in lines[part]})
    _check_unseen(folder, lines, frames.features)
    items, keys = {}, {}
    for part in PARTS:
        keys[part] = [name if part == "test" else f"{part}/{name}" for name in lines[part]]
        for key, line in zip(keys[part], lines[part].values(), strict=True):
            own_frames = frames.features.get(line.id)
            talk = Talk(tuple(line.sentences or ()), tuple(line.frame_ocr or ()), own_frames)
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
