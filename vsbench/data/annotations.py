"""Reads TVSum's annotation files, which lie beside a dataset: the MATLAB one and the TSV."""

import csv
from pathlib import Path

import numpy as np

from vsbench.api import Array
from vsbench.data.hdf5 import numbers, open_hdf5
from vsbench.errors import UserError, blame
from vsbench.files import read_text


def annotated_scores(path: Path) -> list[Array]:
    """Each video's (annotators, frames) scores, in order."""
    return _read_mat(path) if path.suffix == ".mat" else list(_read_tsv(path).values())


def annotated_ids(path: Path) -> list[str]:
    """The ids of the videos in an annotation file, in order."""
    if path.suffix != ".mat":
        return list(_read_tsv(path))
    with open_hdf5(path) as file:
        references = file["tvsum50/video"][()].ravel() if "tvsum50/video" in file else ()
        return ["".join(map(chr, file[each][()].ravel())) for each in references]


def _read_mat(path: Path) -> list[Array]:
    with open_hdf5(path) as file, blame(f"{path} is not TVSum's annotation file", KeyError, ValueError):
        return [numbers(file, file[ref].name) for ref in file["tvsum50/user_anno"][()].ravel()]


def _read_tsv(path: Path) -> dict[str, Array]:
    """One row for each annotator: the video's id, its category, and a comma-separated score per frame."""
    csv.field_size_limit(2**30)
    videos: dict[str, list[Array]] = {}
    for line, row in enumerate(csv.reader(read_text(path).splitlines(), delimiter="\t"), 1):
        cells = [cell.strip() for cell in row]
        if not any(cells) or (not videos and not "".join(cells[2:])[:1].isdigit()):
            continue  # a blank line, or a heading
        with blame(f"{path}, line {line}", ValueError):
            if len(cells) < 3:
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
