"""The input of a summarizer."""

from dataclasses import dataclass

from vsbench.io.arrays import Array


@dataclass(frozen=True, eq=False)
class Video:
    """One video as a summarizer sees it: read-only arrays, and no labels, path or name."""

    features: Array
    """(steps, dim) float32. Each row has unit length, or is all zero."""
    picks: Array
    """(steps,) the frame that each step was sampled from."""
    n_frames: int
    shots: Array
    """(shots, 2) the first and last frame of each shot."""

    def __post_init__(self) -> None:
        for array in (self.features, self.picks, self.shots):
            array.setflags(write=False)

    @property
    def steps(self) -> int:
        return len(self.features)

    @property
    def shot_lengths(self) -> Array:
        """(shots,) in frames."""
        lengths: Array = self.shots[:, 1] - self.shots[:, 0] + 1
        return lengths

    @property
    def shot_of_step(self) -> Array:
        """(steps,) the index of the shot that each step lies in."""
        return self.shots[:, 1].searchsorted(self.picks)
