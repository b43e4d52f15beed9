"""A benchmark harness for unsupervised video summarizers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from vsbench.api import Checkpoint, Method, Rule, Video, Weights, lazy, setting
from vsbench.context import Context
from vsbench.errors import JobsFailed, UserError
from vsbench.hooks import hookimpl
from vsbench.task import Dataset, Fold, Judge, Task

if TYPE_CHECKING:
    from vsbench.summaries.evaluation import evaluate
    from vsbench.verbs import compare, run, score

__all__ = [
    "Checkpoint",
    "Context",
    "Dataset",
    "Fold",
    "JobsFailed",
    "Judge",
    "Method",
    "Rule",
    "Task",
    "UserError",
    "Video",
    "Weights",
    "compare",
    "evaluate",
    "hookimpl",
    "lazy",
    "run",
    "score",
    "setting",
]

# The verbs load on first use, so that registering a plugin and `--help` stay quick.
_VERBS = {"run": "verbs", "compare": "verbs", "score": "verbs", "evaluate": "summaries.evaluation"}


def __getattr__(name: str) -> Any:
    if name not in _VERBS:
        raise AttributeError(f"module 'vsbench' has no attribute {name!r}")
    return getattr(import_module(f"vsbench.{_VERBS[name]}"), name)
