"""The commands methods and protocols."""

from dataclasses import asdict, fields
from typing import Annotated

from typer import Argument

from vsbench.core.registry import registry


def methods(name: Annotated[str | None, Argument(help="Show this method's settings")] = None) -> None:
    """List the installed methods."""
    from vsbench.cli.terminal import print_table
    from vsbench.workflows.listing import methods

    found = methods(name)
    if not name:
        rows = [[m.name, m.task, m.description + " (reference)" * m.reference] for m in found.values()]
        print_table("", ["method", "task", "description"], rows, 3)
        return
    method = found[name]
    print(f"{name}: {method.description}\nFrom the package {registry().entry('method', name).package}.")
    print(f"The checkpoint that counts: {method.select}.")
    for verb, names in {"needs": method.streams, "can use": method.optional_streams}.items():
        if names:
            print(f"It {verb} {' and '.join(f'--stream {each}=FILE' for each in names)}.")
    if method.inputs:
        print(f"It reads each video's {' and '.join(method.inputs).replace('|', ' or ')}.")
    if method.supervised:
        print("It is supervised: it trains on the labels of its training videos.")
    defaults = asdict(method.config())
    rows = [[f.name, str(defaults[f.name]), f.metadata.get("description", "")] for f in fields(method.config)]
    if rows:
        print_table("", ["setting", "default", "meaning"], rows, 3)


def protocols(name: Annotated[str | None, Argument(help="Show this protocol in full")] = None) -> None:
    """List the installed protocols."""
    from vsbench.cli.terminal import print_table
    from vsbench.workflows.listing import protocols

    found = protocols(name)
    if not name:
        rows = [[key, each.description] for key, each in found.items()]
        print_table("", ["protocol", "description"], rows, 2)
        return
    for key, value in found[name].model_dump(exclude_none=True).items():
        if key == "folds" and isinstance(value, list):
            print("folds:", *(f"  {number}: {fold}" for number, fold in enumerate(value)), sep="\n")
        elif value not in ("", [], {}):
            print(f"{key}: {value}")
