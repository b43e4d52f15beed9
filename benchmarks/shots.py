"""Kernel temporal segmentation of an hour of synthetic features against ruptures, and growth to ten hours."""

from functools import partial

import numpy as np
import ruptures

from benchmarks.timing import report, seconds
from vsbench import Array
from vsbench.io.arrays import unit_length
from vsbench.summarization.shots import find_shots


def scenes(steps: int, dim: int, seed: int = 0) -> Array:
    """Noisy features of scenes that last ten steps on average."""
    rng = np.random.default_rng(seed)
    scene = np.cumsum(rng.random(steps) < 0.1)
    return unit_length(rng.standard_normal((steps + 1, dim))[scene] + 0.7 * rng.standard_normal((steps, dim)))


def scatter(features: Array, starts: Array) -> float:
    return sum(((shot - shot.mean(0)) ** 2).sum() for shot in np.split(features.astype(float), starts[1:]))


if __name__ == "__main__":
    hour, found = scenes(7200, 512), {}
    times = seconds(
        lambda: found.update(theirs=ruptures.KernelCPD("linear", min_size=1).fit(hour).predict(n_bkps=719)),
        lambda: found.update(ours=find_shots(hour, 720)),
        repeats=1,
        warm=False,
    )
    costs = scatter(hour, np.array([0, *found["theirs"][:-1]])), scatter(hour, found["ours"])
    report("7,200 steps, 720 shots", *times, f"scatter {costs[0]:.4f} and {costs[1]:.4f}")
    for hours in (1, 10):
        taken = seconds(partial(find_shots, scenes(7200 * hours, 512, 1), 720 * hours), repeats=1, warm=False)
        print(f"{hours} h: {taken[0]:.2f} s")
