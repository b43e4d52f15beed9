"""Checks the command of an outside program, and finds the files that count as its code."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path

from vsbench.io.errors import UserError, user_errors
from vsbench.store.requests import Program

PLACES = ("data", "splits", "out", "seed", "fold")
CODE = (".py", ".sh", ".m", ".r", ".jl", ".lua", ".yaml", ".yml", ".toml", ".json", ".ini", ".cfg")
_SHELL = {"|", "||", "&", "&&", ";", "<", ">", ">>", "2>", "2>&1", "&>"}
_IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^)]*|[^\n]*)", re.MULTILINE)


def program_of(command: str | Sequence[str], folder: Path) -> Program:
    """Text is split into words as a shell would split it. Nothing else that a shell does is done."""
    with user_errors("--command can't be split into words", ValueError):
        words = shlex.split(command) if isinstance(command, str) else [str(each) for each in command]
    if operator := next((each for each in words if each in _SHELL), None):
        raise UserError(
            f"--command goes through no shell, so it can't hold {operator}. Put that in a script."
        )
    named = {name for word in words for name in re.findall(r"(?<!\$)\{(\w+)\}", word)}
    for name in sorted(named - {*PLACES}):
        if meant := get_close_matches(name, PLACES, 1, cutoff=0.65):
            raise UserError(f"--command has {{{name}}}, which is not filled in. Did you mean {{{meant[0]}}}?")
    if "out" not in named:
        raise UserError("--command needs {out}, the folder into which the program writes its scores.")
    if not folder.is_dir():
        raise UserError(f"There is no folder {folder} to run the command in.")
    words = [os.path.expanduser(each) if each.startswith("~/") else each for each in words]  # noqa: PTH111
    if not shutil.which(folder / words[0] if os.sep in words[0] else words[0]):
        raise UserError(f"There is no program {words[0]} here, or it is not executable. Check --command.")
    return Program(tuple(words), str(folder))


def code_of(program: Program) -> list[Path]:
    """The scripts and configuration files that the command names, and the local modules that those import."""
    folder, words = Path(program.folder), program.words
    named = [
        folder / part for word in words for part in dict.fromkeys([word, word.partition("=")[2]]) if part
    ]
    found = [each for each in named if each.suffix.lower() in CODE and os.path.isfile(each)]  # noqa: PTH113
    found += [folder / words[0]] * (os.sep in words[0] and _is_script(folder / words[0]))
    roots = [folder, *(each.parent for each in found)]
    if "-m" in words[:-1]:
        found += _modules(f"{words[words.index('-m') + 1]}.__main__", [folder])
    for path in found:  # which grows meanwhile
        if path.suffix == ".py":
            found += [each for each in dict.fromkeys(_imported(path, roots)) if each not in found]
    return list(dict.fromkeys(found))


def _is_script(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"#!"


def _imported(path: Path, roots: Sequence[Path]) -> Iterator[Path]:
    """It reads the text, as the program's Python may be too old or too new for this one's parser."""
    for package, names in _IMPORT.findall(path.read_text(errors="replace")):
        level = len(package) - len(package.lstrip("."))
        within = path.parents[level - 1 : level] if level else [*roots, path.parent]
        for name in re.findall(r"[\w.]+", names) or [""]:
            yield from _modules(f"{package}.{name}", within)


def _modules(name: str, roots: Sequence[Path]) -> Iterator[Path]:
    """The files that importing this dotted name would run."""
    for place in roots:
        for part in filter(None, name.split(".")):
            place /= part
            yield from filter(os.path.isfile, (place / "__init__.py", place.with_name(f"{part}.py")))
