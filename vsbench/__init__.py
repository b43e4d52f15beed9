"""A benchmark harness for unsupervised video summarizers."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from vsbench.api.context import Context as Context
from vsbench.api.hooks import hookimpl as hookimpl
from vsbench.api.method import Checkpoint as Checkpoint
from vsbench.api.method import Method as Method
from vsbench.api.method import Rule as Rule
from vsbench.api.method import lazy as lazy
from vsbench.api.method import setting as setting
from vsbench.api.metric import Metric as Metric
from vsbench.api.reader import Reader as Reader
from vsbench.api.task import NO_BACKBONE as NO_BACKBONE
from vsbench.api.task import NO_FEATURES as NO_FEATURES
from vsbench.api.task import Dataset as Dataset
from vsbench.api.task import Fold as Fold
from vsbench.api.task import Imported as Imported
from vsbench.api.task import Judge as Judge
from vsbench.api.task import Stream as Stream
from vsbench.api.task import Task as Task
from vsbench.api.video import Video as Video
from vsbench.api.video import absent_features as absent_features
from vsbench.io.arrays import Array as Array
from vsbench.io.arrays import LazyArray as LazyArray
from vsbench.io.arrays import Weights as Weights
from vsbench.io.errors import JobsFailed as JobsFailed
from vsbench.io.errors import UserError as UserError

if TYPE_CHECKING:
    from vsbench.api.protocol import Protocol as Protocol
    from vsbench.core.models import Model as Model
    from vsbench.core.models import load_model as load_model
    from vsbench.report.style import paper_figure as paper_figure
    from vsbench.summarization.ground_truth import Prediction as Prediction
    from vsbench.summarization.metrics.knapsack import knapsack as knapsack
    from vsbench.summarization.video_task import VideoTask as VideoTask
    from vsbench.workflows.check_dataset import check_dataset as check_dataset
    from vsbench.workflows.check_method import check as check
    from vsbench.workflows.compare import compare as compare
    from vsbench.workflows.curves import curves as curves
    from vsbench.workflows.evaluate import evaluate as evaluate
    from vsbench.workflows.export import export as export
    from vsbench.workflows.extract import extract as extract
    from vsbench.workflows.fetch import fetch as fetch
    from vsbench.workflows.listing import methods as methods
    from vsbench.workflows.listing import protocols as protocols
    from vsbench.workflows.load_dataset import load_dataset as load_dataset
    from vsbench.workflows.new import new as new
    from vsbench.workflows.plot import plot as plot
    from vsbench.workflows.predictions import predictions as predictions
    from vsbench.workflows.remove import remove as remove
    from vsbench.workflows.run import run as run
    from vsbench.workflows.score import score as score
    from vsbench.workflows.status import status as status
    from vsbench.workflows.summarize import summarize as summarize
    from vsbench.workflows.table import table as table
    from vsbench.workflows.train import train as train
else:
    # These names are imported on first use, so that registering a plugin and `--help` stay quick.
    _WORKFLOWS = "check_dataset compare curves evaluate export extract fetch load_dataset new predictions"
    _WORKFLOWS += " plot remove run score status summarize table train"
    _MODULES = {name: f"workflows.{name}" for name in _WORKFLOWS.split()}
    _MODULES |= {
        "check": "workflows.check_method",
        "methods": "workflows.listing",
        "protocols": "workflows.listing",
        "paper_figure": "report.style",
        "knapsack": "summarization.metrics.knapsack",
        "VideoTask": "summarization.video_task",
        "Prediction": "summarization.ground_truth",
    }
    _MODULES |= {"Protocol": "api.protocol", "Model": "core.models", "load_model": "core.models"}
    _TYPES = "Array Checkpoint Context Dataset Fold JobsFailed Judge Method Metric Reader Rule Task UserError"
    _TYPES += " Imported LazyArray Stream Video Weights NO_BACKBONE NO_FEATURES"
    __all__ = [*_TYPES.split(), "absent_features", "hookimpl", "lazy", "setting", *_MODULES]

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'vsbench' has no attribute {name!r}")
        return resolve_name(f"vsbench.{_MODULES[name]}:{name}")
