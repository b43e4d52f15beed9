"""Options that several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

from vsbench.errors import UserError

PROTOCOL_HELP = "A built-in protocol's name, or a TOML file"
Data = Annotated[Path | None, Option(help="The dataset's file or folder [default: the download cache]")]
Runs = Annotated[Path, Option(help="The folder of stored jobs")]
Splits = Annotated[Path | None, Option(help="A JSON or YAML split file, in place of the protocol's folds")]
Settings = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="A method's setting")]
Device = Annotated[str, Option(help="auto, cpu or cuda")]
Precision = Annotated[str, Option(help="auto, float32 or bfloat16")]


def pairs(option: str, texts: Sequence[str] | None) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in texts or ():
        key, equals, value = (part.strip() for part in text.partition("="))
        if not (key and equals):
            raise UserError(f"{option} takes KEY=VALUE, not '{text}'.")
        if found.setdefault(key, value) != value:
            raise UserError(f"{option} gives {key} twice. Give it once.")
    return found


def indices(option: str, text: str | None) -> list[int] | None:
    if text is None:
        return None
    if not all(part.strip().isdecimal() for part in text.split(",")):
        raise UserError(f"{option} takes numbers with commas between them, such as 0,1, not '{text}'.")
    return [int(part) for part in text.split(",")]
