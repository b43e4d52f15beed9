"""What a piece of code read, each with a hash, and whether it would read the same today."""

import ast
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from vsbench.io.files import IGNORED, digest, file_digest, files_in, stamp
from vsbench.tracking.owners import home_of

Kind = Literal["file", "listing", "exists", "variable"]
WRITTEN = "written"
"""In place of a hash: the code writes there too, so this is its output or cache, and no input."""


class Source(NamedTuple):
    """A file's content, a folder's listing, whether a path exists, or an environment variable."""

    kind: Kind
    name: str
    """A variable, or a path as the code gave it."""
    package: str = ""
    """If given, the path starts where this package is imported from, so that the package can move."""

    @property
    def path(self) -> Path | None:
        if not self.package:
            return Path(self.name)
        return (home := home_of(self.package)) and home.parent / self.name

    def __str__(self) -> str:
        return f"the environment variable {self.name}" if self.kind == "variable" else self.name


class Read(NamedTuple):
    source: Source
    content: str
    """A hash, or "" for what wasn't there."""
    stamp: str = ""
    """While a file has this stamp, it needn't be hashed again."""


class Present:
    """Reads sources as they are now, each only once."""

    def __init__(self, earlier: Iterable[Read] = ()) -> None:
        self._by_stamp = {each.stamp: each.content for each in earlier if each.stamp}
        self._seen: dict[Source, Read] = {}

    def read(self, source: Source) -> Read:
        if source not in self._seen:
            self._seen[source] = self._read(source)
        return self._seen[source]

    def changed(self, reads: Iterable[Read]) -> Source | None:
        """The first of these that would now be read differently."""
        reads = inputs_among(reads)
        self._by_stamp |= {each.stamp: each.content for each in reads if each.stamp}
        return next((each.source for each in reads if self.read(each.source).content != each.content), None)

    def _read(self, source: Source) -> Read:
        if source.kind == "variable":
            return Read(source, variable_hash(os.environ.get(source.name)))
        with suppress(OSError):
            if (path := source.path) and path.exists():
                if source.kind == "listing":
                    names = (each.name for each in path.iterdir() if not IGNORED.search(each.name))
                    return Read(source, digest(sorted(names)))
                if source.kind == "exists":
                    return Read(source, "yes")
                now = digest(stamp(path))
                return Read(source, self._by_stamp.get(now) or content_of(path), now)
        return Read(source, "")


def inputs_among(reads: Iterable[Read]) -> list[Read]:
    reads = list(reads)
    outputs = {each.source for each in reads if each.content == WRITTEN}
    return [each for each in reads if each.source not in outputs]


def variable_hash(value: str | None) -> str:
    return "" if value is None else digest(value)


def content_of(path: Path) -> str:
    """A hash of a file or folder, or "" if it is gone. Comments, docstrings and formatting don't count."""
    if path.is_dir():
        return digest({each.relative_to(path).as_posix(): content_of(each) for each in files_in(path)})
    return _content(stamp(path)) if path.is_file() else ""


@cache
def _content(version: tuple[str, int, int, int, int]) -> str:
    path = Path(version[0])
    if path.suffix == ".py":
        with suppress(SyntaxError, ValueError):
            return digest(_meaning(ast.parse(path.read_bytes())))
    return file_digest(path)


def _meaning(node: object) -> object:
    """A syntax tree as JSON values. Empty fields are left out, because each Python release adds some."""
    if isinstance(node, list):
        return [_meaning(each) for each in node if not _does_nothing(each)]
    if isinstance(node, ast.Constant):
        return repr(node.value)
    if not isinstance(node, ast.AST):
        return node
    return [
        type(node).__name__,
        {k: v for k, part in ast.iter_fields(node) if part and (v := _meaning(part))},
    ]


def _does_nothing(node: object) -> bool:
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
