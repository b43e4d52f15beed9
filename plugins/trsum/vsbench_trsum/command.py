"""The `vsbench explain` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def explain(
    video: Annotated[str, Argument(help="A video file, or with --protocol a video's key, such as video_5")],
    model: Annotated[Path, Option(help="A trsum model, from `vsbench train` or `vsbench export`")],
    out: Annotated[Path, Option(help="The figure, as .pdf, .png or .svg")],
    protocol: Annotated[str | None, Option(help="The protocol whose dataset holds the video")] = None,
    data: Annotated[Path | None, Option(help="That dataset's file or folder")] = None,
    backbone: Annotated[
        str | None, Option(help="For a file: what made the model's features, if it doesn't say")
    ] = None,
    width: Annotated[str, Option(help="column, page or a number of inches")] = "column",
) -> None:
    """Draw TR-SUM's scores, one-out loss and attention rollout for a video."""
    from vsbench_trsum import figure

    figure.explain(video, model, out, protocol=protocol, data=data, backbone=backbone, width=width)
