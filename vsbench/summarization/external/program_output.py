"""Finds one fold's scores among all that an outside program wrote."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vsbench.api.video import Video
from vsbench.io.arrays import Array
from vsbench.io.errors import UserError, user_errors
from vsbench.io.files import files_in
from vsbench.summarization.datasets.identity import VideoIndex
from vsbench.summarization.external.checks import are_finished, by_video
from vsbench.summarization.external.per_fold import as_stored, stacked
from vsbench.summarization.external.score_files import SUFFIXES, epoch_of, read_scores


def scores_in(folder: Path, tests: Mapping[str, Video], index: VideoIndex) -> tuple[list[Array], bool]:
    """Each test video's (epochs, steps or frames) array, and whether they are finished summaries."""
    found: dict[Path, dict[str, Any]] = {}
    faults: dict[Path, str] = {}
    for path in (each for each in files_in(folder) if each.suffix.lower() in SUFFIXES):
        try:
            entries = read_scores(path)
            with user_errors(path, UserError):
                scores = by_video(entries, index, "file")
        except UserError as error:  # it may be a file of another kind, such as a list of losses
            faults[path] = str(error)
            continue
        if any(map(_could_be_scores, (scores.get(key) for key in tests))):
            found[path] = scores
    if not found:
        raise UserError(
            next(iter(faults.values()), "")
            or f"It wrote no scores for the test videos into {folder}, as a {', '.join(SUFFIXES)} file."
        )
    series = {_series(path) for path in found}
    if len(series) > 1 or len({*map(epoch_of, found)}) < len(found):
        first, *_, last = found
        raise UserError(
            f"{first} and {last} both hold test videos. Write one such file, or one for each epoch, "
            "with names that differ only in the epoch's number at their end."
        )
    if damaged := [fault for path, fault in faults.items() if _series(path) in series]:
        raise UserError(damaged[0])
    epochs = {path: found[path] for path in sorted(found, key=lambda each: epoch_of(each) or 0)}
    stacks = [(video, stacked(epochs, key, video)) for key, video in tests.items()]
    finished = are_finished(stacks)
    return [as_stored(*each, finished) for each in stacks], finished


def _could_be_scores(value: object) -> bool:
    """A single number under a video's name is a figure, such as the program's own F."""
    return isinstance(value, list) or bool(getattr(value, "ndim", 0))


def _series(path: Path) -> tuple[Path, str, str]:
    return path.parent, path.stem.rstrip("-0123456789"), path.suffix
