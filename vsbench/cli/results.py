"""The commands status, export and remove."""

from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from vsbench.cli.options import PROTOCOL_HELP, Runs, Splits

ROW_HELP = 'A method\'s name, with settings where needed, as in "trsum layers=6"'
Protocols = Annotated[list[str] | None, Option(help=PROTOCOL_HELP)]
RunData = Annotated[
    Path | None, Option(help="The dataset's file or folder [default: the one that was run on]")
]


def _print_status(records: list[dict[str, Any]]) -> None:
    from vsbench.cli.terminal import console, print_table
    from vsbench.leaderboard.inventory import size_text

    if not records:
        print("Nothing has been run under that protocol.")
    for title, group in groupby(records, lambda each: each["table"]):
        rows = list(group)
        cells = [
            [r["row"], r["state"], f"{r['done']}/{r['jobs']}", str(r["weights"] or ""), size_text(r["bytes"])]
            for r in rows
        ]
        print_table(title, ["row", "state", "jobs", "weights", "size"], cells, 2)
        notes = [f"{each['row']}: {each['notes']}" for each in rows if each["notes"]]
        console().print(*notes, "", sep="\n", style="dim", soft_wrap=True)


def status(
    protocol: Protocols = None, data: RunData = None, splits: Splits = None, runs: Runs = Path("runs")
) -> None:
    """List every row, with its state and its size on disk."""
    from vsbench.workflows.status import status

    status(protocol, data, splits=splits, runs=runs, render=_print_status)


def export(
    row: Annotated[str, Argument(help=ROW_HELP)],
    out: Annotated[
        Path, Option(help="Scores and summaries as .h5, .json or .csv, or a model as .safetensors")
    ],
    fold: Annotated[int | None, Option(help="Just this fold [default: all]")] = None,
    seed: Annotated[int | None, Option(help="Just this seed [default: all]")] = None,
    video: Annotated[str | None, Option(help="Just this video, by its key or name [default: all]")] = None,
    checkpoint: Annotated[str, Option(help="selected, last or a number")] = "selected",
    curves: Annotated[bool, Option("--curves", help="Write the training curves instead, as .csv")] = False,
    protocol: Annotated[str | None, Option(help="The row's protocol, if several have such a row")] = None,
    data: RunData = None,
    splits: Splits = None,
    runs: Runs = Path("runs"),
) -> None:
    """Write a row's predictions, curves or model to a file."""
    from vsbench.workflows.export import export

    part: dict[str, Any] = {"fold": fold, "seed": seed, "video": video, "checkpoint": checkpoint}
    print(f"Wrote {export(row, out, protocol, data, splits=splits, runs=runs, curves=curves, **part)}")


def remove(
    rows: Annotated[list[str], Argument(help=ROW_HELP)],
    yes: Annotated[bool, Option("--yes", "-y", help="Don't ask before deleting")] = False,
    protocol: Protocols = None,
    data: RunData = None,
    splits: Splits = None,
    runs: Runs = Path("runs"),
) -> None:
    """Drop rows, and the jobs that no other row needs."""
    from vsbench.workflows.remove import remove

    if not remove(rows, protocol, data, splits=splits, runs=runs, yes=yes):
        raise Exit(1)
