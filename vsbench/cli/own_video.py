"""The commands train and summarize."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from vsbench.cli.options import Captions, Device, Precision, Settings, Streams, Videos, pairs
from vsbench.io.errors import JobsFailed, warn
from vsbench.media import DEFAULT_BACKBONE, DEFAULT_BUDGET, DEFAULT_METHOD
from vsbench.speech import DEFAULT_SPEECH_MODEL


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
    video: Annotated[Path, Argument(help="A video file, or a folder of them")],
    out: Annotated[
        list[Path],
        Option(
            help="An .mp4 summary, its .srt subtitles, a .json of shots or a .png storyboard; repeatable. "
            "For a folder of videos: a folder, or a pattern such as out/{name}.srt"
        ),
    ],
    query: Annotated[str, Option(help="What the summary should be about", show_default=False)] = "",
    transcript: Annotated[
        Path | None, Option(help="What is said, as SRT, WebVTT, ASS or Whisper's JSON, in place of Whisper")
    ] = None,
    speech: Annotated[bool, Option(help="Summarize a talk by what is said")] = True,
    speech_model: Annotated[str, Option(help="A Whisper model's name or folder")] = DEFAULT_SPEECH_MODEL,
    method: Annotated[
        str | None, Option(help=f"Fit this on the video itself [default: {DEFAULT_METHOD}]")
    ] = None,
    model: Annotated[Path | None, Option(help="A model from `vsbench train` or `export`")] = None,
    captions: Captions = None,
    streams: Streams = None,
    backbone: Annotated[
        str | None, Option(help=f"A timm model, or googlenet [default: {DEFAULT_BACKBONE}]")
    ] = None,
    budget: Annotated[
        float | None,
        Option(help=f"The most of the video that the summary may take [default: {DEFAULT_BUDGET}]"),
    ] = None,
    seconds: Annotated[float | None, Option(help="The most that it may last, in place of --budget")] = None,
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
    """Summarize a video file, or each video in a folder."""
    from vsbench.cli.bars import terminal_monitor
    from vsbench.workflows.summarize import summarize

    try:
        made = summarize(
            video,
            out,
            query=query,
            transcript=transcript,
            speech=speech,
            speech_model=speech_model,
            method=method,
            model=model,
            captions=captions,
            streams=pairs("--stream", streams),
            backbone=backbone,
            budget=budget,
            seconds=seconds,
            selection=selection,
            shots=shots,
            settings=pairs("--set", settings),
            device=device,
            precision=precision,
            monitor=terminal_monitor(),
        )
    except JobsFailed as failed:
        warn(str(failed))
        raise Exit(1) from None
    if isinstance(made, dict):
        print(f"Summarized {len(made)} video{'s' * (len(made) != 1)}.")
        return
    kept = sum(end - start for start, end in made.spans)
    pieces = f"{len(made.spans)} piece{'s' * (len(made.spans) != 1)}"
    print(f"Kept {kept:.1f} s of {made.clip.duration:.1f} s, in {pieces}. Wrote {', '.join(map(str, out))}")
