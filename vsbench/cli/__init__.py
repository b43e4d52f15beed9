"""The command line. Each command imports its work when it runs, so that `--help` is quick."""

import sys
from collections.abc import Callable

import typer

from vsbench import registry
from vsbench.cli import benchmarking, data, listing, plugins, video
from vsbench.errors import UserError

USER_ERROR = 2


def build() -> typer.Typer:
    app = typer.Typer(
        help="An exact, label-blind benchmark harness for unsupervised video summarizers.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    commands: list[Callable[..., None]] = [
        benchmarking.run,
        benchmarking.score,
        benchmarking.compare,
        listing.methods,
        listing.protocols,
        plugins.new,
        plugins.check,
        video.train,
        video.summarize,
    ]
    for command in commands + registry.commands():
        app.command()(command)
    app.add_typer(data.app, name="data")
    return app


def main() -> None:
    for failure in registry.registry().failures:
        print(failure, file=sys.stderr)
    try:
        build()(prog_name="vsbench")
    except (UserError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(USER_ERROR)
