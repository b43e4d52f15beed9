"""Finds the installed plugins and what they add."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import pluggy

from vsbench.api import hooks
from vsbench.api.method import Method, Seen
from vsbench.api.metric import Metric
from vsbench.api.task import Task
from vsbench.io.errors import UserError, unknown, user_errors


@dataclass(frozen=True)
class Registration:
    value: Any
    package: str
    module: str
    """Both are "" for a Method that a script or notebook defined."""


@dataclass
class Registry:
    entries: dict[str, dict[str, list[Registration]]] = field(
        default_factory=lambda: {
            kind: {} for kind in ("method", "task", "metric", "reader", "protocol", "command")
        }
    )
    failures: list[str] = field(default_factory=list)
    """One line for each plugin that could not be loaded."""
    loaded_at: float = field(default_factory=time.time)

    def entry(self, kind: str, name: str) -> Registration:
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
            found.entries[kind].setdefault(name, []).append(Registration(value, package, point.module))
    tasks = [entry.value for entries in found.entries["task"].values() for entry in entries]
    for name, rivals in found.entries["metric"].items():
        # Every command needs every metric, so a clash leaves the newcomers out and stops nothing.
        taken = len(rivals) > 1 or any(name in task.headings for task in tasks)
        kept = [each for each in rivals if each.package == "vsbench" or not taken]
        found.failures += [
            f"The metric '{name}' of {each.package} was left out: another metric has that name."
            for each in rivals
            if each not in kept
        ]
        rivals[:] = kept
    return found


def offered_by(plugin: object) -> list[tuple[str, str, Any]]:
    """Each (kind, name, value) that a plugin adds. It gets its own manager, so its faults affect no other."""
    manager = pluggy.PluginManager("vsbench")
    manager.add_hookspecs(hooks)
    manager.register(plugin)
    manager.check_pending()
    hook = manager.hook
    tasks = [each for group in hook.vsbench_tasks() for each in group]
    for task in tasks:
        if not (task.metrics and all(isinstance(each, Metric) for each in task.metrics)):
            raise TypeError(f"the metrics of the task '{task.name}' must be a list of vsbench.Metric")
    return [
        *(("method", each.name, each) for group in hook.vsbench_methods() for each in group),
        *(("task", each.name, each) for each in tasks),
        *(("metric", each.name, each) for group in hook.vsbench_metrics() for each in group),
        *(("reader", each.name, each) for group in hook.vsbench_datasets() for each in group),
        *(("protocol", Path(each).stem, each) for group in hook.vsbench_protocols() for each in group),
        *(("command", each.__name__, each) for group in hook.vsbench_commands() for each in group),
    ]


def get_method(name: str) -> Method:
    method: Method = registry().entry("method", name).value
    return method


def use_method(method: str | Method) -> Method:
    """An installed method by its name, or a Method object, which this process then knows by its name."""
    if isinstance(method, str):
        return get_method(method)
    if not isinstance(method, Method):
        raise UserError(f"Give a method's name or a vsbench.Method, not a {type(method).__name__}.")
    entries = registry().entries["method"]
    installed = [entry.value for entry in entries.get(method.name, ()) if entry.module]
    if method in installed:
        return get_method(method.name)
    if installed or method.name == "human":
        raise UserError(
            f"The name '{method.name}' is taken by an installed method. Give your Method another."
        )
    entries[method.name] = [Registration(method, "", "")]
    return method


def get_task(name: str) -> Task:
    task: Task = registry().entry("task", name).value
    return task


def task_for(data: Path, method_task: str) -> Task:
    """Of the tasks that run these methods, the one that recognises this dataset, or else the methods' own."""
    tasks: list[Task] = [each.value for each in registered("task") if each.value.method_task == method_task]
    return next((each for each in tasks if each.recognises(data)), get_task(method_task))


def registered(kind: str) -> list[Registration]:
    return [entry for entries in registry().entries[kind].values() for entry in entries]


def all_metrics() -> list[Metric]:
    main = [each for entry in registered("task") for each in entry.value.metrics]
    return [*main, *(entry.value for entry in registered("metric"))]


def metrics_of(task: Task) -> dict[str, Metric]:
    """The task's main metrics, then those that vsbench adds to it, then those of other plugins."""
    entries = sorted(registered("metric"), key=lambda entry: entry.package != "vsbench")
    added = [entry.value for entry in entries if entry.value.task == task.name]
    return {each.name: each for each in (*task.metrics, *added)}


def headings_of(task: Task) -> dict[str, str]:
    return {name: each.heading or name for name, each in metrics_of(task).items()}


def all_methods() -> list[Method]:
    return [get_method(name) for name in sorted(registry().entries["method"])]


def references(name: str) -> list[Method]:
    """Those of the task with this name."""
    task, candidates = get_task(name), (each[0].value for each in registry().entries["method"].values())
    own = (m.name for m in candidates if m.reference and m.task == task.method_task and not m.streams)
    return [get_method(each) for each in own if task.suits(each)]


def upgraded(method: str, settings: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """Translate a stored method name and settings into today's, through the method's `upgrade`."""
    upgrade = get_method(method).upgrade
    with user_errors(f"{method} can't upgrade the stored settings", Exception):
        name, values = upgrade(dict(settings)) if upgrade else (method, settings)
        return name, dict(values)


def labels_seen(name: str, recorded: Seen) -> Seen:
    """Version 0.1.0 recorded no labels, although the methods of a supervised task trained on them."""
    method = get_method(name)
    unrecorded = recorded == "none" and method.supervised and get_task(method.task).supervised
    return "training" if unrecorded else recorded


def check_free(name: str, remedy: str) -> None:
    """For a row that no installed method makes."""
    if not name.strip() or name == "human" or name in registry().entries["method"]:
        raise UserError(f"The name '{name}' is empty or belongs to an installed method. {remedy}")


def is_installed(method: str) -> bool:
    return len(registry().entries["method"].get(method, ())) == 1
