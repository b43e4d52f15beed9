"""The commands new and check."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from vsbench.cli.options import Settings, pairs


def new(name: Annotated[str, Argument(help="The method's name, and its folder's")]) -> None:
    """Write an installable plugin with a working method and a test."""
    from vsbench.workflows.new import new

    folder = new(Path(name))
    print(f"Wrote {folder}. Next:\n  pip install -e {shlex.quote(str(folder.absolute()))}")
    print(f"  vsbench run {folder.name} --protocol demo")


def check(method: Annotated[str, Argument(help="An installed method")], settings: Settings = None) -> None:
    """Test that a method keeps the plugin contract."""
    from vsbench.workflows.check_method import check

    results = check(method, pairs("--set", settings))
    for name, fault in results.items():
        print(f"FAIL  {name}: {fault}" if fault else f"ok    {name}")
    if any(results.values()):
        raise Exit(1)
