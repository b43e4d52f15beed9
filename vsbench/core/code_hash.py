"""Finds the code that a plugin is made of, and hashes it. Nothing here runs that code."""

import ast
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from hashlib import sha256
from importlib.machinery import ModuleSpec, PathFinder
from importlib.metadata import Distribution
from importlib.util import find_spec, resolve_name
from pathlib import Path
from urllib.parse import unquote, urlparse

from vsbench.core.registry import registry
from vsbench.io.errors import UserError
from vsbench.io.files import digest, file_digest, files_in, stamp, write_atomically

SHARED = ("vsbench.signals", "vsbench.compute")
"""The parts of vsbench that count as every method's code."""
CORE = Path(__file__).parents[1]
_STANDARD_LIBRARY = Path(os.__file__).parent
_IMPORTERS = ("lazy", "import_module", "resolve_name", "__import__")
_PARSED: dict[str, tuple[str, list[str]]] = {}
"""What `_read` gave, by the hash of the source text."""


@dataclass
class Code:
    files: dict[str, Path] = field(default_factory=dict)
    """Each file, under a name that is the same on every machine."""
    libraries: dict[str, str] = field(default_factory=dict)
    """Each third-party module that those files import, with the package that it came in."""
    _followed: set[str] = field(default_factory=set)

    @property
    def digest(self) -> str:
        return digest({name: content_of(path) for name, path in self.files.items()})

    def add_whole(self, module: str) -> None:
        """Add a module or, if it is a package, every file in it."""
        for name, spec in _specs(module)[-1:]:
            for folder in map(Path, spec.submodule_search_locations or ()):
                for path in files_in(folder):
                    self.add_file(f"{name}/{path.relative_to(folder).as_posix()}", path)
            if not spec.submodule_search_locations:
                self.add_file(name, Path(str(spec.origin)))

    def add_file(self, name: str, path: Path) -> None:
        """Add a file, and the user's own modules that it imports, at its top or inside a function."""
        if path in self.files.values():
            return
        self.files[name] = path
        package = ".".join(name.split("/")[:-1])
        for imported in _read(stamp(path))[1]:
            with suppress(ImportError):  # a relative import in a file that is not part of a package
                self._add_import(resolve_name(imported, package))

    def _add_import(self, module: str) -> None:
        top = module.partition(".")[0]
        if top == "vsbench" or top in self.libraries or module in self._followed:
            return
        self._followed.add(module)
        for name, spec in _specs(module):
            path = Path(str(spec.origin))
            if not spec.has_location:
                continue
            if (owner := owner_of(path)) is not None:
                self.libraries[name] = owner
                return
            ending = "/__init__.py" if spec.submodule_search_locations else path.suffix
            self.add_file(name.replace(".", "/") + ending, path)


def code_of(*plugins: str) -> Code:
    """The packages of these modules, the shared helpers, and the user's modules that they import."""
    code = Code()
    for module in (*(plugin.partition(".")[0] for plugin in plugins), *SHARED):
        code.add_whole(module)
    return code


def code_version(*plugins: str) -> str:
    """For caches: a hash of all of vsbench, and of those of these modules that lie outside it."""
    outside = sorted({module for module in plugins if not module.startswith("vsbench.")})
    code, loaded_at = code_of(*outside) if outside else Code(), registry().loaded_at
    # A notebook may still run the code that it loaded before an edit. What that makes must not outlive it.
    stale = any(path.stat().st_mtime >= loaded_at for path in code.files.values())
    return digest([_core_digest(), code.digest, stale and loaded_at])


@cache
def _core_digest() -> str:
    return digest([file_digest(path) for path in files_in(CORE)])


def _specs(module: str) -> list[tuple[str, ModuleSpec]]:
    """Where `a`, `a.b` and `a.b.c` would be imported from, as far as they exist."""
    name, *parts = module.split(".")
    found = []
    with suppress(ValueError):  # __main__ has no spec
        spec = find_spec(name)
        while spec:
            found.append((name, spec))
            if not parts:
                break
            name += f".{parts[0]}"
            spec = PathFinder.find_spec(parts.pop(0), list(spec.submodule_search_locations or ()))
    return found


def content_of(path: Path) -> str:
    """A hash of a file or folder, or "" if it is gone. Comments, docstrings and formatting don't count."""
    if path.is_dir():
        return digest({each.relative_to(path).as_posix(): content_of(each) for each in files_in(path)})
    return _read(stamp(path))[0] if path.is_file() else ""


@cache
def _read(version: tuple[str, int, int, int, int]) -> tuple[str, list[str]]:
    """The hash of a file, and the modules that it imports."""
    path = Path(version[0])
    if path.suffix == ".py":
        with suppress(SyntaxError, ValueError):
            source, imports = path.read_bytes(), list[str]()
            if (key := sha256(source).hexdigest()) not in _PARSED:
                _PARSED[key] = digest(_meaning(ast.parse(source), imports)), imports
            return _PARSED[key]
    return file_digest(path), []


def share_parses(runs: Path) -> None:
    """Take what other processes found in the same source text, and leave them what this one has.

    Parsing is otherwise a third of a cached `compare`, and of a worker's start.
    """
    path, stored = runs / "cache" / f"code-{digest([sys.version, file_digest(Path(__file__))])}.json", {}
    with suppress(OSError, ValueError):
        stored = json.loads(path.read_bytes())
    _PARSED.update(stored)
    if len(_PARSED) > len(stored) and runs.is_dir():
        with suppress(UserError):
            write_atomically(path, json.dumps(_PARSED))


def _meaning(node: object, imports: list[str]) -> object:
    """A syntax tree as JSON values. Empty fields are left out, because each Python release adds some."""
    if isinstance(node, list):
        return [_meaning(each, imports) for each in node if not _does_nothing(each)]
    if isinstance(node, ast.Constant):
        return repr(node.value)
    if not isinstance(node, ast.AST):
        return node
    if isinstance(node, ast.Import | ast.ImportFrom | ast.Call):
        imports += _imported_by(node)
    parts = {k: v for k, part in ast.iter_fields(node) if part and (v := _meaning(part, imports))}
    return [type(node).__name__, parts]


def _does_nothing(node: object) -> bool:
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def _imported_by(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Import(names):
            yield from (each.name for each in names)
        case ast.ImportFrom(module, names, level):
            yield from ("." * level + ".".join(filter(None, [module, each.name])) for each in names)
        case ast.Call(ast.Name(called) | ast.Attribute(_, called), [ast.Constant(str(target)), *_]):
            if called in _IMPORTERS:
                yield target.partition(":")[0]


def owner_of(path: Path) -> str | None:
    """The package that installed this file, or "python". None means that the file is the user's own code."""
    if path.is_relative_to(CORE):
        return "vsbench"
    for folder in (Path(entry) for entry in sys.path if str(path).startswith(str(entry))):
        if path.parent.is_relative_to(folder):
            module = path.relative_to(folder).parts[0].partition(".")[0]
            if folder.name == "lib-dynload" or (folder == _STANDARD_LIBRARY and module != "site-packages"):
                return "python"
            if owner := _installer(folder, module):
                return owner
    return None


@cache
def _installer(folder: Path, module: str) -> str | None:
    # Elsewhere, an egg-info is what an editable install leaves in its source folder.
    records = folder.glob("*-info" if folder.name.endswith("-packages") else "*.dist-info")
    for record in sorted(records, key=lambda each: not each.name.lower().startswith(f"{module.lower()}-")):
        package = Distribution.at(record)
        listed = "\n".join(package.read_text(name) or "" for name in ("top_level.txt", "RECORD"))
        if re.search(rf"^{re.escape(module)}([/.]|$)", listed, re.MULTILINE):
            return None if _built_here(package) else record.stem.partition("-")[0]
    return None


def _built_here(package: Distribution) -> bool:
    """Whether it came from `pip install FOLDER`. Its code can then change while its version stays."""
    origin = json.loads(package.read_text("direct_url.json") or "{}")
    return "dir_info" in origin and os.path.isdir(unquote(urlparse(origin["url"]).path))  # noqa: PTH112
