"""QVHighlights (Lei et al., 2021). It uses only vsbench's public names, as an outside plugin would."""

from pathlib import Path

from vsbench import Task, hookimpl
from vsbench_qvhighlights.task import Highlights


@hookimpl
def vsbench_tasks() -> list[Task]:
    return [Highlights()]


@hookimpl
def vsbench_protocols() -> list[Path]:
    return [Path(__file__).with_name("qvhighlights.toml")]
