"""Reads files that hold one JSON object on each line."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, ValidationError

from vsbench.io.errors import UserError
from vsbench.io.files import read_text


def first_fault(error: ValidationError) -> str:
    """One plain line, such as "duration: Field required"."""
    fault = error.errors()[0]
    place = ".".join(map(str, fault["loc"]))
    return f"{place}{': ' * bool(place)}{fault['msg'].removeprefix('Value error, ')}"


def read_json_lines[M: BaseModel](path: Path, model: type[M]) -> Iterator[M]:
    """Each line that isn't blank. A fault is reported with its line's number."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            if line.strip():
                yield model.model_validate_json(line)
        except ValidationError as error:
            raise UserError(f"{path}, line {number}: {first_fault(error)}.") from None
