"""Finds the installed plugins and what they add."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import pluggy

from vsbench import hooks
from vsbench.api import Method
from vsbench.errors import UserError, unknown
from vsbench.files import digest, file_digest
from vsbench.task import Task


@dataclass(frozen=True)
class Entry:
    value: Any
    package: str
    module: str


@dataclass
class Registry:
    entries: dict[str, dict[str, list[Entry]]] = field(
        default_factory=lambda: {"method": {}, "task": {}, "command": {}}
    )
    failures: list[str] = field(default_factory=list)
    """One line for each plugin that could not be loaded."""

    def entry(self, kind: str, name: str) -> Entry:
        if name not in self.entries[kind]:
            raise unknown(kind, name, self.entries[kind])
        first, *others = self.entries[kind][name]
        if others:
            packages = " and ".join(f"{entry.package} ({entry.module})" for entry in (first, *others))
            raise UserError(f"The {kind} '{name}' is defined by {packages}. Rename or uninstall one.")
        return first


@cache
def registry() -> Registry:
    found = Registry()
    for point in entry_points(group="vsbench"):
        package = point.dist.name if point.dist else point.module
        try:
            added = offered_by(point.load())
        except (Exception, SystemExit) as error:
            cause = " ".join(f"{type(error).__name__}: {error}".split())
            found.failures.append(f"The plugin {package} ({point.module}) failed to load: {cause}")
            continue
        for kind, name, value in added:
            found.entries[kind].setdefault(name, []).append(Entry(value, package, point.module))
    return found


def offered_by(plugin: object) -> list[tuple[str, str, Any]]:
    """What one plugin adds. Each has a manager of its own, so that its faults stay its own."""
    manager = pluggy.PluginManager("vsbench")
    manager.add_hookspecs(hooks)
    manager.register(plugin)
    manager.check_pending()
    hook = manager.hook
    return [
        *(("method", each.name, each) for group in hook.vsbench_methods() for each in group),
        *(("task", each.name, each) for group in hook.vsbench_tasks() for each in group),
        *(("command", each.__name__, each) for group in hook.vsbench_commands() for each in group),
    ]


def get_method(name: str) -> Method:
    method: Method = registry().entry("method", name).value
    return method


def get_task(name: str) -> Task:
    task: Task = registry().entry("task", name).value
    return task


def all_methods() -> list[Method]:
    return [get_method(name) for name in sorted(registry().entries["method"])]


def references(task: str) -> list[Method]:
    candidates = (entries[0].value for entries in registry().entries["method"].values())
    return [get_method(method.name) for method in candidates if method.reference and method.task == task]


def commands() -> list[Callable[..., None]]:
    return [registry().entry("command", name).value for name in registry().entries["command"]]


def source_of(kind: str, name: str) -> str:
    """A hash of the code of the plugin that defines a method or task."""
    return _package_digest(registry().entry(kind, name).module.partition(".")[0])


@cache
def _package_digest(name: str) -> str:
    """Covers every file in the package as it was when this process first asked, like the loaded code."""
    module = sys.modules[name]
    if not hasattr(module, "__path__"):
        return digest(file_digest(Path(str(module.__file__))))
    files = {path.relative_to(root): path for root in module.__path__ for path in Path(root).rglob("*")}
    return digest(
        {
            inside.as_posix(): file_digest(path)
            for inside, path in files.items()
            if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in inside.parts)
        }
    )
