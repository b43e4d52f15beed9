"""The commands train and summarize."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vsbench.cli.options import Captions, Device, Precision, Settings, Streams, Videos, pairs
from vsbench.media import DEFAULT_BACKBONE, DEFAULT_METHOD


def train(
    method: Annotated[str, Argument(help="An installed method")],
    data: Annotated[Path, Option(help="The dataset's file or folder")],
    out: Annotated[Path, Option(help="The model file to write")],
    settings: Settings = None,
    streams: Streams = None,
    captions: Captions = None,
    videos: Videos = None,
    backbone: Annotated[str | None, Option(help="What made the features, if the dataset doesn't say")] = None,
    seed: Annotated[int, Option(min=0, max=2**24 - 1)] = 0,
    device: Device = "auto",
    precision: Precision = "auto",
) -> None:
    """Train a method on a whole dataset, and save the model."""
    from vsbench.cli.bars import terminal_monitor
    from vsbench.workflows.train import train

    model = train(
        method,
        data,
        out,
        settings=pairs("--set", settings),
        streams=pairs("--stream", streams),
        captions=captions,
        videos=videos,
        backbone=backbone,
        seed=seed,
        device=device,
        precision=precision,
        monitor=terminal_monitor(),
    )
    print(f"Saved {method}'s checkpoint {model.card.checkpoint} to {out}")


def summarize(
    video: Annotated[Path, Argument(help="A video file")],
    out: Annotated[
        list[Path], Option(help="An .mp4 summary, a .json of shots or a .png storyboard; repeatable")
    ],
    method: Annotated[
        str | None, Option(help=f"Fit this on the video itself [default: {DEFAULT_METHOD}]")
    ] = None,
    model: Annotated[Path | None, Option(help="A model from `vsbench train` or `export`")] = None,
    backbone: Annotated[
        str | None, Option(help=f"A timm model, or googlenet [default: {DEFAULT_BACKBONE}]")
    ] = None,
    budget: Annotated[float, Option(help="The most of the video that the summary may take")] = 0.15,
    selection: Annotated[
        str, Option(help="watchable, or benchmark for the evaluator's knapsack over whole shots")
    ] = "watchable",
    shots: Annotated[
        str, Option(help="How many shots: auto, rate (one per 5 s), penalty or a number")
    ] = "auto",
    settings: Settings = None,
    device: Device = "auto",
    precision: Precision = "auto",
) -> None:
    """Summarize a video file."""
    from vsbench.cli.bars import terminal_monitor
    from vsbench.workflows.summarize import summarize

    summary = summarize(
        video,
        out,
        method=method,
        model=model,
        backbone=backbone,
        budget=budget,
        selection=selection,
        shots=shots,
        settings=pairs("--set", settings),
        device=device,
        precision=precision,
        monitor=terminal_monitor(),
    )
    kept = sum(end - start for start, end in summary.spans)
    pieces = f"{len(summary.spans)} piece{'s' * (len(summary.spans) != 1)}"
    print(
        f"Kept {kept:.1f} s of {summary.clip.duration:.1f} s, in {pieces}. Wrote {', '.join(map(str, out))}"
    )
