"""The commands run, score and compare."""

import traceback
from bdb import BdbQuit
from dataclasses import replace
from pathlib import Path
from typing import Annotated, cast

from typer import Argument, Exit, Option

from vsbench.api.method import Seen
from vsbench.cli.options import (
    PROTOCOL_HELP,
    Captions,
    Data,
    Device,
    Precision,
    Runs,
    Settings,
    Splits,
    Streams,
    Videos,
    all_pairs,
    indices,
    pairs,
)
from vsbench.io.errors import JobsFailed, UserError, warn

FAILED, INTERRUPTED = 1, 130


def run(
    methods: Annotated[
        list[str], Argument(help="Methods, as `vsbench methods` lists them, or a name for --command")
    ],
    protocol: Annotated[list[str], Option(help=PROTOCOL_HELP)],
    data: Data = None,
    download: Annotated[bool, Option("--download", help="Fetch the dataset if it isn't there")] = False,
    settings: Settings = None,
    choose: Annotated[
        str | None, Option(help="validation: one row, which chooses among --set's values in each fold")
    ] = None,
    streams: Streams = None,
    captions: Captions = None,
    videos: Videos = None,
    command: Annotated[
        str | None, Option(help="An outside program to run, with {data} {splits} {out} {seed} {fold} in it")
    ] = None,
    workdir: Annotated[Path, Option(help="The folder to run that program in")] = Path(),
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
    keep_weights: Annotated[
        bool, Option("--keep-weights", help="Store each job's model, for `export`")
    ] = False,
    tensorboard: Annotated[
        bool, Option("--tensorboard", help="Write curves that TensorBoard can show")
    ] = False,
    debug: Annotated[
        bool, Option("--debug", help="Run jobs in this process, for breakpoint() and print")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Print a command for each missing job")] = False,
    job: Annotated[str | None, Option(help="Run just this job, as --dry-run names it")] = None,
) -> None:
    """Train and score methods, doing only the missing jobs.

    Commas in --set make a grid, as in --set layers=1,3,6. For a setting that is free text, repeat --set.
    """
    from vsbench.cli.bars import terminal_monitor
    from vsbench.cli.terminal import print_leaderboard
    from vsbench.fitting.monitor import TextMonitor
    from vsbench.workflows.run import run

    try:
        run(
            methods,
            protocol,
            data,
            settings=all_pairs("--set", settings),
            choose=choose,
            streams=pairs("--stream", streams),
            captions=captions,
            videos=videos,
            command=command,
            workdir=workdir,
            seeds=seeds,
            folds=indices("--folds", folds),
            splits=splits,
            runs=runs,
            download=download,
            device=device,
            precision=precision,
            jobs=jobs,
            gpus=indices("--gpus", gpus) or (),
            slurm=pairs("--slurm", slurm),
            keep_weights=keep_weights,
            tensorboard=tensorboard,
            debug=debug,
            dry_run=dry_run,
            job=job,
            monitor=TextMonitor() if debug else terminal_monitor(),  # bars would draw over the debugger
            render=print_leaderboard,
        )
    except JobsFailed:
        raise Exit(FAILED) from None
    except (KeyboardInterrupt, BdbQuit):
        warn("Stopped. Finished jobs are stored: run the same command to resume.")
        raise Exit(INTERRUPTED) from None
    except Exception as error:
        if not debug or isinstance(error, UserError):
            raise
        traceback.print_exc()  # `main` would shorten an OSError to one line
        raise Exit(FAILED) from None


def score(
    predictions: Annotated[
        list[Path], Argument(help="HDF5, JSON, JSON lines or .npz files, folders of them, or an export")
    ],
    name: Annotated[str, Option(help="The row's name")],
    protocol: Annotated[list[str], Option(help=PROTOCOL_HELP)],
    data: Data = None,
    labels: Annotated[
        str, Option(help="The labels that they saw: none, validation, training or test")
    ] = "none",
    query: Annotated[
        bool | None,
        Option(help="Whether they read the videos' queries [default: as the files show]", show_default=False),
    ] = None,
    splits: Splits = None,
    runs: Runs = Path("runs"),
) -> None:
    """Put predictions that other code wrote on the leaderboard."""
    from vsbench.cli.terminal import print_leaderboard
    from vsbench.workflows.score import score

    score(
        predictions,
        name,
        protocol,
        data,
        labels=cast(Seen, labels),
        query=query,
        splits=splits,
        runs=runs,
        render=print_leaderboard,
    )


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
    per_category: Annotated[bool, Option("--per-category", help="Give each category's figures")] = False,
    columns: Annotated[str, Option(help="More metrics to show, such as map50,por")] = "",
    published: Annotated[bool, Option("--published", help="Add figures quoted from papers")] = False,
) -> None:
    """Show the leaderboard, with the reference rows."""
    from vsbench.cli.terminal import print_leaderboard
    from vsbench.fitting.monitor import Monitor
    from vsbench.workflows.compare import compare

    monitor = Monitor()
    compare(
        methods,
        protocol,
        data,
        splits=splits,
        runs=runs,
        out=out,
        per_video=per_video,
        per_category=per_category,
        columns=columns.replace(",", " ").split(),
        published=published,
        monitor=monitor,
        render=lambda board: print_leaderboard(replace(board, per_video=per_video and not out)),
    )
    if monitor.failures:
        raise Exit(FAILED)
