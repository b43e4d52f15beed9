"""The commands methods and protocols."""

from dataclasses import asdict, fields
from typing import Annotated

from typer import Argument

from vsbench.core.registry import all_methods, get_method, registry


def methods(name: Annotated[str | None, Argument(help="Show this method's settings")] = None) -> None:
    """List the installed methods."""
    from vsbench.cli.terminal import print_table

    if name is None:
        rows = [[m.name, m.task, m.description + " (reference)" * m.reference] for m in all_methods()]
        print_table("", ["method", "task", "description"], rows, 3)
        return
    method = get_method(name)
    print(f"{name}: {method.description}\nFrom the package {registry().entry('method', name).package}.")
    print(f"The checkpoint that counts: {method.select}.")
    defaults = asdict(method.config())
    rows = [[f.name, str(defaults[f.name]), f.metadata.get("description", "")] for f in fields(method.config)]
    if rows:
        print_table("", ["setting", "default", "meaning"], rows, 3)


def protocols(name: Annotated[str | None, Argument(help="Show this protocol in full")] = None) -> None:
    """List the built-in protocols."""
    from vsbench.cli.terminal import print_table
    from vsbench.core.protocol_loader import built_in, load_protocol

    if name is None:
        rows = [[each, load_protocol(each).description] for each in built_in()]
        print_table("", ["protocol", "description"], rows, 2)
        return
    for key, value in load_protocol(name).model_dump(exclude_none=True).items():
        if key == "folds" and isinstance(value, list):
            print("folds:", *(f"  {number}: {fold}" for number, fold in enumerate(value)), sep="\n")
        elif value not in ("", [], {}):
            print(f"{key}: {value}")
