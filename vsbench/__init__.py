"""A benchmark harness for unsupervised video summarizers."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from vsbench import api
from vsbench.api import *  # noqa: F403

if TYPE_CHECKING:
    from vsbench.api.protocol import Protocol as Protocol
    from vsbench.core.models import Model as Model
    from vsbench.report.style import paper_figure as paper_figure
    from vsbench.workflows.compare import compare as compare
    from vsbench.workflows.evaluate import evaluate as evaluate
    from vsbench.workflows.plot import plot as plot
    from vsbench.workflows.run import run as run
    from vsbench.workflows.score import score as score
    from vsbench.workflows.table import table as table
else:
    # These names are imported on first use, so that registering a plugin and `--help` stay quick.
    _MODULES = {"Protocol": "api.protocol", "Model": "core.models"}
    _MODULES |= {name: f"workflows.{name}" for name in ("compare", "evaluate", "run", "score")}
    _MODULES |= {"paper_figure": "report.style", "plot": "workflows.plot", "table": "workflows.table"}
    __all__ = [*api.__all__, *_MODULES]

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'vsbench' has no attribute {name!r}")
        return resolve_name(f"vsbench.{_MODULES[name]}:{name}")
