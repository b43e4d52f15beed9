"""The commands table and plot."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from vsbench.cli.benchmarking import FAILED
from vsbench.cli.options import Runs, Splits
from vsbench.cli.results import Protocols, RunData
from vsbench.io.errors import UserError

Rows = Annotated[list[str] | None, Argument(help='Show only these rows, such as trsum or "trsum layers=6"')]


def _names(columns: str | None) -> list[str]:
    return [name.strip() for name in columns.split(",")] if columns else []


def _label(typed: str) -> tuple[str, str]:
    name, colon, text = typed.partition(": ")
    if not colon:
        raise UserError(f"--label takes a name, a colon, a space and a text, not '{typed}'.")
    return name.strip(), text.strip()


def table(
    out: Annotated[list[Path], Option(help="A .tex, .md or .csv file; repeatable")],
    rows: Rows = None,
    columns: Annotated[str | None, Option(help="Such as f_score,tau [default: the main metrics]")] = None,
    ablation: Annotated[
        bool, Option("--ablation", help="Show one method's variants, tested against its default row")
    ] = False,
    labels: Annotated[
        list[str] | None,
        Option("--label", metavar="'NAME: TEXT'", help="Show a row, metric or protocol under this text"),
    ] = None,
    published: Annotated[bool, Option("--published", help="Add figures quoted from papers")] = False,
    protocol: Protocols = None,
    data: RunData = None,
    splits: Splits = None,
    runs: Runs = Path("runs"),
) -> None:
    """Write a paper's table: methods down, and protocols across."""
    from vsbench.fitting.monitor import Monitor
    from vsbench.workflows.table import table

    monitor = Monitor()
    table(
        rows,
        protocol,
        data,
        out=out,
        columns=_names(columns),
        ablation=ablation,
        labels=dict(map(_label, labels or ())),
        splits=splits,
        runs=runs,
        published=published,
        monitor=monitor,
    )
    if monitor.failures:
        raise Exit(FAILED)


def plot(
    kind: Annotated[str, Argument(help="scores, curves, sweep, delta or ranking")],
    out: Annotated[Path, Option(help="A .pdf, .png or .svg file")],
    rows: Rows = None,
    video: Annotated[str | None, Option(help="For scores: a test video's key or name")] = None,
    fold: Annotated[int | None, Option(help="For scores [default: the first that tests the video]")] = None,
    seed: Annotated[int | None, Option(help="For scores [default: the first]")] = None,
    setting: Annotated[str | None, Option(help="For sweep: the setting along the x axis")] = None,
    columns: Annotated[str | None, Option(help="For ranking and sweep: metrics, such as f_score,tau")] = None,
    width: Annotated[str, Option(help="column, page, or a number of inches")] = "column",
    protocol: Annotated[str | None, Option(help="A built-in protocol's name, or a TOML file")] = None,
    data: RunData = None,
    splits: Splits = None,
    runs: Runs = Path("runs"),
) -> None:
    """Draw a figure for a paper.

    scores shows one video, curves the training, sweep a metric against a setting, and ranking the intervals.
    """
    from vsbench.fitting.monitor import Monitor
    from vsbench.workflows.plot import plot

    monitor = Monitor()
    plot(
        kind,
        rows,
        protocol,
        data,
        out=out,
        video=video,
        fold=fold,
        seed=seed,
        setting=setting,
        columns=_names(columns),
        width=width,
        splits=splits,
        runs=runs,
        monitor=monitor,
    )
    if monitor.failures:
        raise Exit(FAILED)
