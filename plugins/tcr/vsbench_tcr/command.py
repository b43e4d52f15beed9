"""The `vsbench title` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vsbench.io.errors import require_extra
from vsbench_tcr.config import LIBRARIES


def title(
    video: Annotated[Path, Argument(help="A video file")],
    model: Annotated[Path, Option(help="A model from `vsbench train tcr` or `bert2bert`")],
    transcript: Annotated[
        Path | None, Option(help="An SRT, WebVTT, ASS, Whisper's JSON or text file")
    ] = None,
    cover: Annotated[Path | None, Option(help="Where to save the cover, as .jpg or .png")] = None,
) -> None:
    """Write a title for a video, and pick its cover."""
    require_extra("titles", *LIBRARIES)
    require_extra("video")
    from vsbench_tcr.titling import title_video

    print(title_video(video, model, transcript, cover))
