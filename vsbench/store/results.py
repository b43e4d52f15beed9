"""One finished job, as an HDF5 file with checksums."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any

import h5py
import numpy as np

from vsbench.io.errors import DamagedFile, user_errors
from vsbench.io.files import atomic_path, check_format
from vsbench.store.scores import BLOCK, Scores

FORMAT = 1


@dataclass
class Result:
    """What a finished job stores. `stats` holds what the method reported at each checkpoint."""

    predictions: Sequence[Any]
    """For each test item, a (checkpoints, length) float32 array or a list of JSON values."""
    stats: list[dict[str, float]]
    curves: dict[str, list[dict[str, float]]] = field(default_factory=dict)
    seconds: float | None = None
    cost: dict[str, float] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)


def write_result(path: Path, result: Result) -> None:
    about = dict(vars(result))
    # HDF5 writes to a buffer, because it doesn't recover from a full disk.
    with user_errors(f"Can't write {path}", OSError), SpooledTemporaryFile(8 * BLOCK) as buffer:
        with h5py.File(buffer, "w") as file:
            file.attrs["format"] = FORMAT
            if isinstance(result.predictions[0], np.ndarray):
                scores = Scores.of(about.pop("predictions"))
                about["lengths"] = scores.lengths
                shape = scores.checkpoints, sum(scores.lengths)
                chunks = shape[0], min(shape[1], 1 + 2**12 // shape[0] * 4)
                stored = file.create_dataset("scores", shape, scores[0].dtype, chunks=chunks, fletcher32=True)
                for start, columns, _ in scores.blocks():
                    stored[:, start : start + columns.shape[1]] = columns
            encoded = np.frombuffer(json.dumps(about).encode(), np.uint8)
            file.create_dataset("about", data=encoded, fletcher32=True)
        buffer.seek(0)
        with atomic_path(path) as temporary, temporary.open("wb") as target:
            shutil.copyfileobj(buffer, target)


def read_result(path: Path) -> Result:
    """A large job's scores are read, and so checked, only as they are used."""

    def columns(start: int, stop: int) -> Any:
        with _open_job(path) as file:
            return file["scores"][:, start:stop]

    with _open_job(path) as file:
        check_format(path, file.attrs["format"], FORMAT)
        about = json.loads(file["about"][()].tobytes())
        if "lengths" in about:
            about["predictions"] = Scores(len(file["scores"]), about.pop("lengths"), columns).held_if_small()
    return Result(**about)


@contextmanager
def _open_job(path: Path) -> Iterator[h5py.File]:
    try:
        with h5py.File(path, locking=False) as file:
            yield file
    except (OSError, KeyError, ValueError, RuntimeError) as error:
        raise DamagedFile(f"{path} is truncated or damaged.") from error
