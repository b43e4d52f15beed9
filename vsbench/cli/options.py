"""Options that several commands share."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Option
from typer.core import TyperCommand

from vsbench.io.errors import UserError

PROTOCOL_HELP = "A built-in protocol's name, or a TOML file; repeatable"
Data = Annotated[Path | None, Option(help="The dataset's file or folder [default: the download cache]")]
Runs = Annotated[Path, Option(help="The folder of stored jobs")]
Splits = Annotated[Path | None, Option(help="A JSON or YAML split file, in place of the protocol's folds")]
Settings = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="A method's setting")]
Streams = Annotated[
    list[str] | None,
    Option("--stream", metavar="NAME=FILE", help="More features for methods that use them, as in text=FILE"),
]
Captions = Annotated[Path | None, Option(help="Each step's caption, for methods that read them")]
Videos = Annotated[Path | None, Option(help="The folder of video files, for methods that look at frames")]
Device = Annotated[str, Option(help="auto, cpu or cuda")]
Precision = Annotated[str, Option(help="auto, float32 or bfloat16")]


class Command(TyperCommand):
    """Refuses a second value for an option that takes one. typer would silently drop the first."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            repeatable = option.multiple or any(getattr(option, kind, False) for kind in ("is_flag", "count"))
            if count > 1 and not repeatable:
                raise UserError(
                    f"{option.opts[0]} takes one value, and was given {count} times. Give it once."
                )
        return super().parse_args(ctx, args)


def all_pairs(option: str, texts: Sequence[str] | None) -> dict[str, list[str]]:
    """Each key's values. Spaces in a value are kept, unless it was typed as KEY = VALUE."""
    found: dict[str, list[str]] = {}
    for text in texts or ():
        key, equals, value = text.partition("=")
        if not (key.strip() and equals):
            raise UserError(f"{option} takes KEY=VALUE, not '{text}'.")
        found.setdefault(key.strip(), []).append(value.strip() if key.endswith(" ") else value)
    return found


def pairs(option: str, texts: Sequence[str] | None) -> dict[str, str]:
    found = all_pairs(option, texts)
    for key in (key for key, values in found.items() if len(set(values)) > 1):
        raise UserError(f"{option} gives {key} twice. Give it once.")
    return {key: values[0] for key, values in found.items()}


def indices(option: str, text: str | None) -> list[int] | None:
    if text is None:
        return None
    if not all(part.strip().isdecimal() for part in text.split(",")):
        raise UserError(f"{option} takes numbers with commas between them, such as 0,1, not '{text}'.")
    return [int(part) for part in text.split(",")]
