"""Hashes a Method that a script or notebook defined, as it is in memory now.

Such a method has no package to read. So this follows its functions to whatever they refer to: other
functions, classes, the user's modules and global values. It stops at libraries, as a plugin's hash does.
"""

import copyreg
import dis
import random
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from vsbench.api import Method
from vsbench.api.method import Lazy
from vsbench.api.weights import as_array, is_tensor
from vsbench.core.code_hash import owner_of
from vsbench.core.registry import Registration
from vsbench.io.errors import user_errors
from vsbench.io.files import digest

_SEEDED = (random._inst, np.random.mtrand._rand)
"""The global generators, which `from random import shuffle` refers to. Each job seeds them afresh."""
_BEFORE_RUNNING: dict[str, str] = {}
"""Maps a method's hash after a job to its hash before. They differ if, say, it adds to a list of losses."""


class LiveCode:
    def __init__(self, method: Method) -> None:
        self.libraries: dict[str, str] = {}
        """Each third-party module that the method refers to, with the package that it came in."""
        self.files: set[Path] = set()
        """The user's files that it reaches. A notebook is not among them."""
        self._seen: dict[int, tuple[object, str]] = {}
        with user_errors(f"{method.name} uses a global that is nested too deeply to hash", RecursionError):
            found = self._hash([method.fit, method.config, method.select, method.load, method.task])
        self.digest = _BEFORE_RUNNING.get(found, found)

    def _hash(self, value: Any) -> str:
        if isinstance(value, str | bytes | int | float | complex | None):
            return repr(value)
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "itself"  # holding the value keeps its id from being reused
            self._seen[id(value)] = (
                value,
                digest([type(value).__name__, *map(self._hash, self._parts(value))]),
            )
        return self._seen[id(value)][1]

    def _parts(self, value: Any) -> list[Any]:
        match value:
            case list() | tuple():
                return list(value)
            case set() | frozenset():
                return sorted(map(self._hash, value))
            case Mapping():
                return [part for pair in value.items() for part in pair]
            case np.ndarray():
                return [value.tolist() if value.dtype.hasobject else digest(value)]
            case Lazy(target):
                return [resolve_name(target)]
            case FunctionType():
                return self._function(value)
            case CodeType():
                # Instructions hold no comment, docstring or line number.
                steps = [(each.opname, each.argval) for each in dis.get_instructions(value)]
                return [steps, value.co_varnames, value.co_exceptiontable]
            case ModuleType():
                return [_members(value) if self._is_own(value.__name__) else value.__name__]
            case type():
                own = self._is_own(value.__module__)
                return [value.__bases__, _members(value)] if own else [value.__module__, value.__qualname__]
            case property():
                return [value.fget, value.fset]
        if any(value is each for each in _SEEDED):
            return []
        if is_tensor(value):
            return [as_array(value)]
        with suppress(
            Exception
        ):  # what `copy.copy` would rebuild it from. A lock or an open file has nothing.
            if hasattr(value, "__wrapped__"):
                return [type(value), value.__wrapped__]
            reduce: Any = copyreg.dispatch_table.get(type(value), lambda each: each.__reduce_ex__(4))
            return [
                type(value),
                *(list(each) if isinstance(each, Iterator) else each for each in reduce(value)),
            ]
        return [type(value)]

    def _function(self, function: FunctionType) -> list[Any]:
        closure = []
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # a variable that has no value yet
                closure.append(cell.cell_contents)
        if not self._is_own(function.__globals__.get("__name__", "__main__")):
            # A library's decorator, such as torch.no_grad, holds the user's function in its closure.
            return [function.__module__, function.__qualname__, closure]
        used: dict[str, Any] = {}
        for step in _instructions(function.__code__):
            name = step.argval
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and name in function.__globals__:
                used[name] = function.__globals__[name]
            elif step.opname == "IMPORT_NAME" and name and self._is_own(name):
                with suppress(ImportError):
                    used[f"import {name}"] = import_module(name)
        return [function.__code__, function.__defaults__, function.__kwdefaults__, closure, used]

    def _is_own(self, module: str) -> bool:
        """Whether the module is the user's. Either way, it is noted in `files` or in `libraries`."""
        top = module.partition(".")[0]
        if top in sys.stdlib_module_names or top in self.libraries:
            return False
        loaded = [sys.modules[name] for name in (module, top) if name in sys.modules]
        files = [getattr(each, "__file__", None) for each in loaded] or [
            getattr(find_spec(top), "origin", None)
        ]
        origin = next(filter(None, files), None)
        if origin and (path := Path(origin).absolute()).is_file():
            if top != "__main__" and (owner := owner_of(path)):
                self.libraries[top] = owner
                return False
            self.files.add(path)
        return True


def _members(owner: object) -> dict[str, Any]:
    """What a class or module defines, without Python's own bookkeeping."""
    return {
        name: value
        for name, value in sorted(vars(owner).items())
        if not name.startswith(("__", "_abc_"))
        or isinstance(value, FunctionType | staticmethod | classmethod)
    }


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


@contextmanager
def ignoring_side_effects(entry: Registration) -> Iterator[None]:
    """What a method does to its own globals while it runs doesn't count as an edit."""
    before = None if entry.module else LiveCode(entry.value).digest
    try:
        yield
    finally:
        if before:
            _BEFORE_RUNNING[LiveCode(entry.value).digest] = before
