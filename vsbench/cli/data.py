"""The commands data fetch, data check and data extract."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from vsbench.cli.options import Command, Device, Precision
from vsbench.media import DEFAULT_BACKBONE

app = Typer(help="Fetch, check and make datasets.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def fetch(dataset: Annotated[str, Argument(help="tvsum, summe or demo")]) -> None:
    """Download a dataset into the cache, and print its folder. VSBENCH_DATA moves the cache."""
    from vsbench.workflows.fetch import fetch

    print(fetch(dataset))


@app.command()
def check(file: Annotated[Path, Argument(help="An HDF5 dataset, or its folder")]) -> None:
    """Report every problem in a dataset."""
    from vsbench.workflows.check_dataset import check_dataset

    problems, notes = check_dataset(file)
    print(*notes, *(f"Problem: {problem}." for problem in problems), sep="\n")
    print(f"{len(problems) or 'No'} problem{'' if len(problems) == 1 else 's'} found.")
    if problems:
        raise Exit(2)


@app.command(cls=Command)
def extract(
    out: Annotated[Path, Option(help="The HDF5 file to write or to add to, or a folder for .npz files")],
    videos: Annotated[list[Path] | None, Argument(help="Video files, or folders of them")] = None,
    captions: Annotated[
        Path | None, Option(help="Embed the captions in this JSON file or folder, one for each step")
    ] = None,
    backbone: Annotated[
        str | None,
        Option(
            help=f"A timm model or googlenet [default: {DEFAULT_BACKBONE}], or for captions a sentence model"
        ),
    ] = None,
    like: Annotated[Path | None, Option(help="Keep this annotated file's picks, shots and labels")] = None,
    shots: Annotated[
        str, Option(help="How many shots: auto, rate (one per 5 s), penalty or a number")
    ] = "auto",
    device: Device = "auto",
    precision: Precision = "auto",
) -> None:
    """Make a dataset from video files, or from captions. With videos or folders, a second run resumes."""
    from vsbench.cli.bars import terminal_monitor
    from vsbench.workflows.extract import extract

    monitor = terminal_monitor()
    with monitor.showing():
        failed = extract(
            videos or (),
            out,
            captions=captions,
            backbone=backbone,
            like=like,
            shots=shots,
            device=device,
            precision=precision,
            monitor=monitor,
        )
    if failed:
        raise Exit(1)
