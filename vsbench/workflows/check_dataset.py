"""`vsbench data check`: report everything that is wrong with a dataset, at once."""

from pathlib import Path

from vsbench.core.registry import task_for
from vsbench.io.files import Location


def check_dataset(path: Location) -> tuple[list[str], list[str]]:
    """The problems, which `run` would refuse, and notes on things that it would accept."""
    path = Path(path).expanduser()
    return task_for(path, "summary").check(path)
