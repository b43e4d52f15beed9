"""The hooks that a plugin may implement. Plugins are found through the `vsbench` entry-point group."""

from collections.abc import Callable
from pathlib import Path

import pluggy

from vsbench.api.method import Method
from vsbench.api.metric import Metric
from vsbench.api.reader import Reader
from vsbench.api.task import Task

hookspec = pluggy.HookspecMarker("vsbench")
hookimpl = pluggy.HookimplMarker("vsbench")


@hookspec
def vsbench_methods() -> list[Method]:
    """The methods that this plugin adds."""
    raise NotImplementedError


@hookspec
def vsbench_tasks() -> list[Task]:
    """The tasks that this plugin adds."""
    raise NotImplementedError


@hookspec
def vsbench_metrics() -> list[Metric]:
    """The leaderboard columns that this plugin adds."""
    raise NotImplementedError


@hookspec
def vsbench_datasets() -> list[Reader]:
    """The kinds of dataset file that this plugin can read."""
    raise NotImplementedError


@hookspec
def vsbench_protocols() -> list[Path]:
    """Protocol files. Each goes by its file's name, without `.toml`."""
    raise NotImplementedError


@hookspec
def vsbench_commands() -> list[Callable[..., None]]:
    """Functions with typer-style parameters. Each becomes the command of its own name."""
    raise NotImplementedError
