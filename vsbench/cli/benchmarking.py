"""run, score and compare."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from vsbench.cli.options import PROTOCOL_HELP, Data, Device, Precision, Runs, Settings, Splits, indices, pairs

FAILED, INTERRUPTED = 1, 130


def run(
    methods: Annotated[list[str], Argument(help="Methods, as `vsbench methods` lists them")],
    protocol: Annotated[list[str], Option(help=PROTOCOL_HELP)],
    data: Data = None,
    download: Annotated[bool, Option("--download", help="Fetch the dataset if it isn't there")] = False,
    settings: Settings = None,
    seeds: Annotated[int | None, Option(help="How many seeds [default: the protocol's]")] = None,
    folds: Annotated[str | None, Option(help="Which folds, such as 0,1 [default: all]")] = None,
    splits: Splits = None,
    runs: Runs = Path("runs"),
    device: Device = "auto",
    precision: Precision = "auto",
    jobs: Annotated[int | None, Option(help="Jobs side by side [default: one per core or card]")] = None,
    gpus: Annotated[str | None, Option(help="Cards to share out, such as 0,1")] = None,
    slurm: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="Submit with this sbatch option")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Print a command for each missing job")] = False,
    job: Annotated[str | None, Option(help="Run just this job, as --dry-run names it")] = None,
) -> None:
    """Train and score methods, doing only the missing jobs.

    Commas in --set make a grid, as in --set layers=1,3,6.
    """
    from vsbench.cli.display import print_report
    from vsbench.cli.progress import display
    from vsbench.report.leaderboard import rows_for
    from vsbench.running import Run

    asked = Run(
        methods, protocol, data, pairs("--set", settings), seeds, indices("--folds", folds), splits, runs
    )
    asked.download, asked.device, asked.precision = download, device, precision
    asked.jobs, asked.gpus = jobs, indices("--gpus", gpus) or ()
    try:
        requests = asked.plan()
        if dry_run:
            for command in asked.commands(requests):
                print(shlex.join(command))
            return
        if slurm:
            failed = asked.submit(requests, pairs("--slurm", slurm))
        else:
            with display() as asked.watcher:
                failed = asked.execute(requests, job)
    except KeyboardInterrupt:
        print("Stopped. Finished jobs are stored: run the same command to resume.", file=sys.stderr)
        raise Exit(INTERRUPTED) from None
    if not job:
        print_report(rows_for(asked.store, requests))
    if failed:
        raise Exit(FAILED)


def score(
    predictions: Annotated[list[Path], Argument(help="HDF5, JSON or .npz files, or folders of them")],
    name: Annotated[str, Option(help="The row's name")],
    protocol: Annotated[list[str], Option(help=PROTOCOL_HELP)],
    data: Data = None,
    splits: Splits = None,
    runs: Runs = Path("runs"),
) -> None:
    """Put predictions that other code wrote on the leaderboard."""
    from vsbench.cli.display import print_report
    from vsbench.report.comparing import scored

    print_report(scored(predictions, name, protocol, data, splits, runs))


def compare(
    methods: Annotated[list[str] | None, Argument(help="Show only these rows. Two get a paired test")] = None,
    protocol: Annotated[list[str] | None, Option(help=PROTOCOL_HELP)] = None,
    data: Annotated[
        Path | None, Option(help="Score against this file [default: the one that was run on]")
    ] = None,
    splits: Splits = None,
    runs: Runs = Path("runs"),
    out: Annotated[
        list[Path] | None, Option(help="Export as .csv, .json, .md, .tex or .html; repeatable")
    ] = None,
    per_video: Annotated[bool, Option("--per-video", help="Give every video's figures")] = False,
    published: Annotated[bool, Option("--published", help="Add figures quoted from papers")] = False,
) -> None:
    """Show the leaderboard, with the reference rows."""
    from vsbench.cli.display import print_report
    from vsbench.report.comparing import comparison

    report = comparison(
        methods or [],
        protocol or [],
        data,
        splits=splits,
        runs=runs,
        outs=out or [],
        per_video=per_video,
        published=published,
    )
    report.per_video = per_video and not out
    print_report(report)
