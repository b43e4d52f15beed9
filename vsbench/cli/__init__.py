"""The command line. Each command imports its work when it runs, so that `--help` is quick."""

import sys
from collections.abc import Callable, Collection, Iterator
from importlib.metadata import version
from typing import Annotated

import typer
from typer.main import get_command, get_command_name

from vsbench.cli import benchmarking, data, figures, listing, own_video, plugins, results
from vsbench.cli.options import Command
from vsbench.core.registry import Registration, registry
from vsbench.io.errors import UserError, warn

USER_ERROR = 2


def _plugin_commands(taken: Collection[str]) -> Iterator[Callable[..., None]]:
    """The plugins' commands that can be added. One that clashes or is malformed is reported and left out."""
    rivals: dict[str, list[Registration]] = {}
    for name, entries in registry().entries["command"].items():
        rivals.setdefault(get_command_name(name), []).extend(entries)
    for name, entries in rivals.items():
        built_in = [entry for entry in entries if entry.package == "vsbench"]
        for entry in entries:
            try:
                if name in taken or (built_in or entries) != [entry]:
                    raise ValueError("another command has that name")
                trial = typer.Typer(add_completion=False)
                trial.command()(entry.value)
                get_command(trial)
            except Exception as error:
                cause = " ".join(str(error).split())
                warn(f"The command '{name}' of {entry.package} was left out: {cause}.")
            else:
                yield entry.value


def _print_version(asked: bool) -> None:
    if asked:
        print(f"vsbench {version('vsbench')}")
        raise typer.Exit


def _options(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    pass


def build() -> typer.Typer:
    app = typer.Typer(
        help="An exact, label-blind benchmark harness for unsupervised video summarizers.",
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    commands: list[Callable[..., None]] = [
        benchmarking.run,
        benchmarking.score,
        benchmarking.compare,
        figures.table,
        figures.plot,
        results.status,
        results.export,
        results.remove,
        listing.methods,
        listing.protocols,
        plugins.new,
        plugins.check,
        own_video.train,
        own_video.summarize,
    ]
    for command in [*commands, *_plugin_commands({"data", *(each.__name__ for each in commands)})]:
        app.command(cls=Command)(command)
    app.add_typer(data.app, name="data")
    return app


def main() -> None:
    for failure in registry().failures:
        warn(failure)
    try:
        build()(prog_name="vsbench")
    except (UserError, OSError) as error:
        warn(f"Error: {error}")
        sys.exit(USER_ERROR)
