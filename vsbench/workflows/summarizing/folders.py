"""For a folder of videos: where each one's outputs go, and whether they are there already."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vsbench.io.errors import UserError
from vsbench.io.files import digest, stamp, write_atomically
from vsbench.workflows.extract import video_files
from vsbench.workflows.summarizing.outputs import WRITERS

NAME = "{name}"
TRANSCRIPT_SUFFIXES = (".srt", ".vtt", ".ass", ".json", ".tsv")


@dataclass(frozen=True)
class Order:
    video: Path
    transcript: Path | None
    outs: list[Path]

    def is_done(self, options: object) -> bool:
        """Whether each output was made from these files with these options."""
        with suppress(OSError):
            return all(each.is_file() and _mark(each).read_text() == self._key(options) for each in self.outs)
        return False

    def mark(self, options: object) -> None:
        """Note in a hidden file beside each output that it is a summary, and how it was made."""
        for each in self.outs:
            write_atomically(_mark(each), self._key(options))

    def _key(self, options: object) -> str:
        return digest([options, [stamp(each)[2:4] for each in (self.video, self.transcript) if each]])


def _mark(out: Path) -> Path:
    return out.with_name(f".{out.name}.done")


def orders_in(
    folder: Path, outs: Sequence[Path], transcripts: Path | None, say: Callable[[str], None]
) -> list[Order]:
    """Each of `outs` is a folder for .mp4 files, or has {name} in it. Subfolders keep their places."""
    if transcripts and not transcripts.is_dir():
        raise UserError("For a folder of videos, --transcript is a folder of files with the videos' names.")
    for each in outs:
        if NAME not in str(each) and each.suffix.lower() in WRITERS:
            raise UserError(f"For a folder, --out is a folder, or a pattern such as out/{NAME}{each.suffix}.")
    patterns = [str(each if NAME in str(each) else each / f"{NAME}.mp4") for each in outs]
    # Summaries may lie among their videos, and are not summarized in turn.
    videos = [each for each in video_files([folder], say) if not _mark(each).exists()]
    stems = {each: each.relative_to(folder).with_suffix("") for each in videos}
    counts = Counter(str(each).casefold() for each in stems.values())
    orders = []
    for video, stem in stems.items():
        name = str(stem if counts[str(stem).casefold()] == 1 else video.relative_to(folder))
        named = (transcripts / f"{stem}{suffix}" for suffix in TRANSCRIPT_SUFFIXES if transcripts)
        own = [Path(each.replace(NAME, name)) for each in patterns]
        orders.append(Order(video, next(filter(Path.is_file, named), None), own))
    for each in (out for order in orders for out in order.outs):
        if each.exists() and not _mark(each).exists():
            raise UserError(f"{each} exists, and wasn't made from a folder's video. Choose another --out.")
    return orders
