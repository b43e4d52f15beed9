"""The commands train and summarize."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vsbench.cli.options import Device, Precision, Settings, pairs
from vsbench.io.errors import require_extra
from vsbench.media import DEFAULT_BACKBONE, DEFAULT_METHOD


def train(
    method: Annotated[str, Argument(help="An installed method")],
    data: Annotated[Path, Option(help="The dataset's file or folder")],
    out: Annotated[Path, Option(help="The model file to write")],
    settings: Settings = None,
    backbone: Annotated[str | None, Option(help="What made the features, if the dataset doesn't say")] = None,
    seed: Annotated[int, Option(min=0, max=2**24 - 1)] = 0,
    device: Device = "auto",
    precision: Precision = "auto",
) -> None:
    """Train a method on a whole dataset, and save the model."""
    from vsbench.api import Context
    from vsbench.cli.bars import terminal_monitor
    from vsbench.workflows.train import train

    monitor = terminal_monitor()
    with monitor.showing():
        context = Context(seed, device, precision, progress=monitor.of(method))
        model = train(method, data, out, pairs("--set", settings), backbone, context)
    print(f"Saved {method}'s checkpoint {model.checkpoint} to {out}")


def summarize(
    video: Annotated[Path, Argument(help="A video file")],
    out: Annotated[
        list[Path], Option(help="An .mp4 summary, a .json of shots or a .png storyboard; repeatable")
    ],
    method: Annotated[
        str | None, Option(help=f"Fit this on the video itself [default: {DEFAULT_METHOD}]")
    ] = None,
    model: Annotated[Path | None, Option(help="A model from `vsbench train`")] = None,
    backbone: Annotated[
        str | None, Option(help=f"A timm model, or googlenet [default: {DEFAULT_BACKBONE}]")
    ] = None,
    budget: Annotated[float, Option(help="The most of the video that the summary may take")] = 0.15,
    shots: Annotated[
        str, Option(help="How many shots: auto, rate (one per 5 s), penalty or a number")
    ] = "auto",
    settings: Settings = None,
    device: Device = "auto",
    precision: Precision = "auto",
) -> None:
    """Summarize a video file."""
    require_extra("video")
    from vsbench.api import Context
    from vsbench.cli.bars import terminal_monitor
    from vsbench.workflows.summarize import summarize

    monitor = terminal_monitor()
    with monitor.showing():
        context = Context(0, device, precision, progress=monitor.of(video.name))
        summary = summarize(
            video,
            out,
            context,
            method=method,
            model=model,
            backbone=backbone,
            budget=budget,
            shots=shots,
            settings=pairs("--set", settings),
        )
    kept = sum(end - start for start, end in summary.spans)
    print(f"Kept {kept:.1f} s of {summary.clip.duration:.1f} s. Wrote {', '.join(map(str, out))}")
