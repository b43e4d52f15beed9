"""Shot masking (section III-B, Algorithm 1), drawn for a whole epoch at once."""

import numpy as np

from vsbench import Array
from vsbench_trsum.shared.config import ReconstructionConfig
from vsbench_trsum.windows import NOTHING

MASKED, REPLACED = 0.8, 0.1


def candidates(shots: Array, config: ReconstructionConfig, rng: np.random.Generator) -> Array:
    """Choose runs to corrupt: at most one in each shot, until they cover `mask_ratio` of their window.

    `shots` is (windows, length): each position's shot, or NOTHING for padding. The result has the same
    shape and holds each position's run number, or NOTHING outside the runs.
    """
    real = shots != NOTHING
    opens = np.ones_like(real)
    if config.masking != "random":
        opens[:, 1:] = shots[:, 1:] != shots[:, :-1]
    first = np.flatnonzero(opens)
    shot_size = np.diff(first, append=shots.size)
    first, shot_size = first[real.flat[first]], shot_size[real.flat[first]]
    if config.masking == "dynamic":
        size = np.maximum(1, (config.shot_ratio * shot_size + 1e-9).astype(int))
    else:
        size = np.minimum(config.mask_window, shot_size)
    start = first + rng.integers(shot_size - size + 1)

    window = first // shots.shape[1]
    order = np.lexsort((rng.random(len(first)), window))
    start, size = start[order], size[order]
    before = np.cumsum(size) - size
    taken = before - before[np.searchsorted(window, window)] < config.mask_ratio * real.sum(1)[window]
    start, size = start[taken], size[taken]

    run = np.repeat(np.arange(len(size)), size)
    runs = np.full(shots.shape, NOTHING)
    runs.flat[start[run] + np.arange(len(run)) - (np.cumsum(size) - size)[run]] = run
    return runs


def corrupt(frames: Array, runs: Array, rng: np.random.Generator) -> Array:
    """(windows, length) the frames that the generator is shown: each run is masked, replaced or kept."""
    window, position = np.nonzero(runs != NOTHING)
    run = runs[window, position]
    fate, place = rng.random((2, runs.max() + 1))[:, run]

    # A replacement is a stretch of the window's frames that lie outside every run.
    free = (runs == NOTHING) & (frames != NOTHING)
    n_free = free.sum(1)[window]
    nth = ((place * n_free).astype(int) + position) % np.maximum(n_free, 1)
    donor = frames[window, np.argsort(~free, axis=1, kind="stable")[window, nth]]

    shown = frames.copy()
    shown[window, position] = np.select(
        [fate < MASKED, fate < MASKED + REPLACED],
        [NOTHING, np.where(n_free > 0, donor, NOTHING)],
        frames[window, position],
    )
    return shown
