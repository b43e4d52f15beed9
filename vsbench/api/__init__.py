"""The types that methods and tasks are written against. `vsbench` itself exports them too."""

from vsbench.api.context import Context
from vsbench.api.hooks import hookimpl
from vsbench.api.method import Checkpoint, Method, Rule, lazy, setting
from vsbench.api.metric import Metric
from vsbench.api.reader import Reader
from vsbench.api.task import NO_BACKBONE, Dataset, Fold, Judge, Task
from vsbench.api.video import Video
from vsbench.io.arrays import Array, Weights
from vsbench.io.errors import JobsFailed, UserError

__all__ = [
    "NO_BACKBONE",
    "Array",
    "Checkpoint",
    "Context",
    "Dataset",
    "Fold",
    "JobsFailed",
    "Judge",
    "Method",
    "Metric",
    "Reader",
    "Rule",
    "Task",
    "UserError",
    "Video",
    "Weights",
    "hookimpl",
    "lazy",
    "setting",
]
