"""Small synthetic datasets, as mappings from each group's name to its fields."""

from pathlib import Path

import h5py
import numpy as np

from vsbench.summarization.datasets.catalog import CATALOG


def random_group(rng, frames):
    starts = np.append(0, np.sort(rng.choice(np.arange(1, frames - 10), 19, replace=False)))
    lengths, picks = np.diff(starts, append=frames), np.arange(0, frames - 10, frames // 30)
    liking = rng.integers(1, 6, (2, 20), np.uint8).repeat(lengths, axis=1)
    return {
        "features": rng.random((len(picks), 8)),
        "picks": picks,
        "n_frames": frames,
        "change_points": np.column_stack([starts, starts + lengths - 1]),
        "user_summary": liking == 5,
        "user_scores": liking,
    }


def standard_groups(dataset):
    """Random videos with a standard dataset's keys and frame counts."""
    rng = np.random.default_rng(0)
    return {key: random_group(rng, video.frames) for key, video in CATALOG[dataset].videos.items()}


def longer(group, frames=1):
    """The video as another decoder counts it, with the same labels."""
    shots = group["change_points"].copy()
    shots[-1, 1] += frames
    return group | {"n_frames": group["n_frames"] + frames, "change_points": shots}


def write_groups(path, groups):
    with h5py.File(path, "w") as file:
        for name, fields in groups.items():
            file.create_group(name).update(fields)
    return Path(path).absolute()


def annotation_rows(scores):
    """The text of an annotation file, from each id's (annotators, frames) scores."""
    return "".join(
        f"{name}\tVT\t{','.join(map(str, row.tolist()))}\n" for name, rows in scores.items() for row in rows
    )
