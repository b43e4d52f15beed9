"""Writes a summary's files."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path

import av

from vsbench.api.context import Progress
from vsbench.api.method import lazy
from vsbench.io.errors import user_errors, warn
from vsbench.io.files import atomic_path
from vsbench.io.outputs import SUBTITLES_END
from vsbench.media.highlights import Summary
from vsbench.speech.transcripts import to_srt


def _json(summary: Summary, path: Path, progress: Progress) -> None:
    path.write_text(json.dumps(summary.record(), indent=1) + "\n")


def _srt(summary: Summary, path: Path, progress: Progress) -> None:
    if not (kept := summary.kept_sentences()):
        warn(f"No words are known for the summary of {summary.clip.path}, so its subtitles are empty.")
    path.write_bytes((to_srt(kept).rstrip() + SUBTITLES_END).encode())


WRITERS: dict[str, Callable[[Summary, Path, Progress], None]] = {
    ".mp4": lazy("vsbench.media.render:render"),
    ".json": _json,
    ".png": lazy("vsbench.media.storyboard:storyboard"),
    ".srt": _srt,
}


def write(summary: Summary, outs: Iterable[Path], progress: Progress) -> None:
    for each in outs:
        with user_errors(f"Can't write {each}", OSError, av.FFmpegError), atomic_path(each) as temporary:
            WRITERS[each.suffix.lower()](summary, temporary, progress)
