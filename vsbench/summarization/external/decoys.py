"""Writes the dataset that an outside program gets. Its labels are random, and no true one is read for it."""

from collections.abc import Mapping
from pathlib import Path

import h5py
import numpy as np

from vsbench.api.video import Video
from vsbench.io.arrays import Array
from vsbench.io.errors import user_errors
from vsbench.io.files import atomic_path

ANNOTATORS = 20


def group_name(key: str) -> str:
    """A video of a further training file has a slash in its key, which HDF5 would take for a subgroup."""
    return key.replace("/", "_")


def _decoys(video: Video, budget: float, rng: np.random.Generator) -> dict[str, Array]:
    """Each summary is one run of frames, of the budget's length, so that any evaluator can divide by it."""
    length = max(1, int(budget * video.n_frames))
    since_start = np.arange(video.n_frames) - rng.integers(video.n_frames - length + 1, size=(ANNOTATORS, 1))
    summaries = (since_start >= 0) & (since_start < length)
    return {
        "user_summary": summaries,
        "user_scores": rng.integers(1, 6, (ANNOTATORS, len(video.shots))).repeat(video.shot_lengths, 1),
        "gtscore": rng.random(video.steps),
        "gtsummary": summaries[0, video.picks],
    }


def write_with_decoys(
    path: Path, videos: Mapping[str, Video], names: Mapping[str, str], budget: float
) -> None:
    rng = np.random.default_rng(0)
    with (
        user_errors(f"Can't write {path}", OSError),
        atomic_path(path) as temporary,
        h5py.File(temporary, "w", locking=False) as file,
    ):
        file.attrs["labels"] = "random decoys"
        for key, video in videos.items():
            group = file.create_group(group_name(key))
            group.update(features=video.features, picks=video.picks, video_name=names.get(key, key))
            group.update(n_frames=video.n_frames, n_steps=video.steps)
            group.update(change_points=video.shots, n_frame_per_seg=video.shot_lengths)
            for name, values in _decoys(video, budget, rng).items():
                group.create_dataset(name, data=values.astype(np.float32), compression=1)
    path.chmod(0o444)  # every job reads this one file
