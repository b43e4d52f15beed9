"""Writes a synthetic dataset and split file in Mr.HiSum's layout. Its figures say nothing of real videos."""

import json
from pathlib import Path

import h5py
import numpy as np

from vsbench.summarization.metrics.knapsack import knapsack

REAL_VIDEOS, REAL_TESTS = 31_892, 2_000


def write_mrhisum(folder: Path, videos: int, dim: int = 1024, steps: tuple[int, int] = (121, 281)) -> Path:
    """The split has the real one's proportions. The viewers like the shots that hold much movement."""
    folder.mkdir(parents=True, exist_ok=True)
    rng, path = np.random.default_rng(0), folder / "mr_hisum.h5"
    scenes, noise = rng.random((500, dim), "f") ** 3, rng.random((4000 + steps[1], dim), "f") ** 3
    with h5py.File(path, "w") as file:
        file.attrs["synthetic"] = True
        for number in range(1, videos + 1):
            count = int(rng.integers(*steps))
            starts = np.append(0, np.sort(rng.choice(np.arange(1, count), count // 10, replace=False)))
            ends = np.append(starts[1:], count)
            lengths, action = ends - starts, rng.random(len(starts), "f")
            moving = noise[(first := rng.integers(4000)) : first + count] * action.repeat(lengths)[:, None]
            liking = action + 0.3 * rng.random(len(starts), "f")
            group = file.create_group(f"video_{number}")
            group["features"] = scenes[rng.integers(500, size=len(starts))].repeat(lengths, 0) + moving
            group["gtscore"] = (liking / liking.max()).repeat(lengths)
            group["change_points"] = np.column_stack([starts, ends])
            group["gt_summary"] = knapsack(liking[None], lengths, int(0.15 * count))[0].repeat(lengths) * 1.0
    keys, held = (
        [f"video_{n + 1}" for n in rng.permutation(videos)],
        max(2, videos * REAL_TESTS // REAL_VIDEOS),
    )
    split = {"train_keys": keys[2 * held :], "val_keys": keys[held : 2 * held], "test_keys": keys[:held]}
    (folder / "mr_hisum_split.json").write_text(json.dumps(split))
    return path
