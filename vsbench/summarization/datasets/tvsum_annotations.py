"""Reads TVSum's annotation files, which lie beside a dataset: the MATLAB one and the TSV."""

import csv
import re
from pathlib import Path

import numpy as np

from vsbench.io.arrays import Array
from vsbench.io.errors import UserError, user_errors
from vsbench.io.files import read_text
from vsbench.io.hdf5 import open_hdf5, read_numbers
from vsbench.summarization.datasets.identity import Evidence, VideoIndex

_SCORES = re.compile(r"^[-+.]*\d|(,[-+.\d]+){2}$")
"""Tells a row of scores, even one with a faulty value, from a heading."""


def read_annotations(path: Path) -> dict[str, Array]:
    """Each video's (annotators, frames) scores by its id, in the file's order."""
    return _read_mat(path) if path.suffix == ".mat" else _read_tsv(path)


def match_annotations(
    annotated: dict[str, Array], index: VideoIndex, numbering: str | None = None
) -> tuple[dict[str, str], list[str]]:
    """The key of each id that is one of the dataset's videos, and notes on what is left in doubt."""
    aliases = {name: Evidence(frames=rows.shape[1]) for name, rows in annotated.items()}
    if len(aliases) == len(index.videos):
        keys, by_order = index.pair(aliases, dict(zip(aliases, index.videos, strict=True)), numbering)
        note = "Some annotations fit several videos, and their ids name none, so they were taken in order."
        return keys, [note] * by_order
    if keys := index.match(aliases, numbering):
        unused = [name for name in aliases if name not in keys]
        return keys, [f"Ids that name no video, such as {name}, were left out." for name in unused[:1]]
    message = f"It annotates {len(aliases)} videos, and {index.file} holds {len(index.videos)}"
    if {each.frames for each in aliases.values()} & {each.frames for each in index.videos.values()}:
        raise UserError(f"{message}. Give each video's name as its id.")
    return {}, [f"{message}, so it was not used."]


def _read_mat(path: Path) -> dict[str, Array]:
    faults = (KeyError, ValueError, TypeError, OverflowError, AttributeError)
    with open_hdf5(path) as file, user_errors(f"{path} is not TVSum's annotation file", *faults):
        scores = [read_numbers(file, file[each].name) for each in file["tvsum50/user_anno"][()].ravel()]
        references = file["tvsum50/video"][()].ravel() if "tvsum50/video" in file else ()
        ids = ["".join(map(chr, file[each][()].ravel())) for each in references]
        annotated = dict(zip(ids or [f"entry {n + 1}" for n in range(len(scores))], scores, strict=True))
        if len(annotated) < len(scores) or any(rows.ndim != 2 or not rows.size for rows in scores):
            raise ValueError("each video needs an id of its own, and scores of shape (annotators, frames)")
    return annotated


def _read_tsv(path: Path) -> dict[str, Array]:
    """One row for each annotator: the video's id, its category, and a comma-separated score per frame."""
    csv.field_size_limit(2**30)
    videos: dict[str, list[Array]] = {}
    for line, row in enumerate(csv.reader(read_text(path).splitlines(), delimiter="\t"), 1):
        cells = [cell.strip() for cell in row]
        if not any(cells) or (not videos and not _SCORES.search("".join(cells[2:3]))):
            continue  # a blank line, or a heading
        with user_errors(f"{path}, line {line}", ValueError):
            if len(cells) < 3 or not cells[0]:
                raise ValueError("expected an id, a category and scores, with tabs between them")
            scores = np.array(cells[2].rstrip(",").split(","), np.float64)
            rows = videos.setdefault(cells[0], [])
            if not np.isfinite(scores).all():
                raise ValueError("a score is NaN or infinite")
            if rows and len(scores) != len(rows[0]):
                raise ValueError(f"{len(scores)} scores, where {cells[0]}'s first row has {len(rows[0])}")
        rows.append(scores)
    if not videos:
        raise UserError(f"{path} holds no rows of an id, a category and scores, with tabs between them.")
    return {name: np.stack(rows) for name, rows in videos.items()}
