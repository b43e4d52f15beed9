"""A small synthetic dataset, made from a seed."""

from pathlib import Path

import h5py
import numpy as np

from vsbench.io.arrays import Array
from vsbench.io.errors import user_errors
from vsbench.io.files import atomic_path, cache_folder
from vsbench.io.hdf5 import open_hdf5

STRIDE = 15


def demo_file() -> Path:
    path = cache_folder() / "demo" / "synthetic-2.h5"
    if not (path.exists() and _has_gtscore(path)):
        with (
            user_errors(f"Can't write {path} (VSBENCH_DATA moves it)", OSError),
            atomic_path(path) as temporary,
        ):
            write_demo(temporary)
    return path


def _has_gtscore(path: Path) -> bool:
    """Version 0.1.0 wrote the same videos without it. Writing them again keeps their stored rows."""
    with open_hdf5(path) as file:
        return "video_1/gtscore" in file


def write_demo(path: Path, videos: int = 24, shots: int = 24, dim: int = 32, seed: int = 0) -> None:
    rng = np.random.default_rng(seed)
    with h5py.File(path, "w", locking=False) as file:
        file.attrs.update(backbone="synthetic", synthetic=True)
        for number in range(1, videos + 1):
            group = file.create_group(f"video_{number}")
            for name, array in demo_video(rng, shots + int(rng.integers(shots // 2 + 1)), dim).items():
                group.create_dataset(name, data=array, compression="gzip" if array.ndim else None)


def demo_video(rng: np.random.Generator, shots: int, dim: int) -> dict[str, Array]:
    """Shots of a few recurring scenes. Some hold much movement, and the simulated annotators like those.

    As in TVSum, a shot lasts about 10 steps, a video's scenes resemble each other, and what moves looks
    alike from one video to the next: here it shows in the first quarter of the features.
    """
    steps = rng.integers(4, 17, shots)
    action = rng.random(shots) ** 2
    scenes = (rng.random(dim) ** 3 + rng.random((4, dim)) ** 3) / 2
    features = np.repeat(scenes[rng.integers(4, size=shots)] + 0.2 * rng.random((shots, dim)), steps, axis=0)
    subjects = features[:, : -(-dim // 4)]
    subjects += 2 * np.repeat(action + 0.05, steps)[:, None] * rng.random(subjects.shape) ** 3
    frames = steps * STRIDE
    ends = np.cumsum(frames)

    liking = action + 0.25 * rng.standard_normal((5, shots))
    order = np.argsort(-liking, axis=1)
    chosen = np.zeros(liking.shape, np.uint8)
    np.put_along_axis(chosen, order, np.cumsum(frames[order], axis=1) <= 0.15 * ends[-1], axis=1)
    scores = np.clip(1 + 5 * liking, 1, 5).astype(np.uint8)
    return {
        "features": features.astype(np.float32),
        "picks": np.arange(0, ends[-1], STRIDE),
        "n_frames": np.array(ends[-1]),
        "change_points": np.column_stack([ends - frames, ends - 1]),
        "user_summary": np.repeat(chosen, frames, axis=1),
        "user_scores": np.repeat(scores, frames, axis=1),
        "gtscore": np.repeat((scores.mean(0) - 1) / 4, steps).astype(np.float32),
    }
