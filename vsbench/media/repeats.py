"""Finds the steps that show nearly the same picture as one that a summary already keeps."""

from collections.abc import Sequence

import numpy as np

from vsbench.io.arrays import Array

_SHARE = 0.25
"""Near-duplicates are this share of the video's mean cosine distance apart, at most, within _LIMITS."""
_LIMITS = (0.005, 0.1)
_SAME_VIEW = 2
"""A view lasts until the picture is this many times as far from where it was."""
_OTHER_COLOURS = 25
"""Levels. A backbone finds plain graphics alike, so pictures whose colours differ this much never count."""


class Repeats:
    """What the pieces that were seen so far rule out, as (steps,) booleans.

    Where a view comes back later, it is `banned`. Within the view that a piece shows, such as that of a fixed
    camera, no other piece may start or end. The piece itself is free to grow.
    """

    def __init__(self, features: Array, colours: Array) -> None:
        self._features, self._colours = features, colours.astype(np.float32)
        mean = features.mean(0)
        self._limit = np.clip(_SHARE * (1 - mean @ mean), *_LIMITS)
        self.banned, self.no_start, self.no_end = np.zeros((3, len(features)), bool)

    def rule_out(self, pieces: Sequence[Array]) -> bool:
        """Takes each piece's steps, the best first in both. Returns whether a repeat was newly ruled out."""
        before = self.banned.sum() + self.no_start.sum() + self.no_end.sum()
        seen, repeated = np.zeros(len(self._features), bool), False
        for piece in pieces:
            if seen[piece].any():
                repeated = True
                continue
            for step in piece:
                if self.banned[step]:
                    repeated = True
                else:
                    seen |= self._keep(step)
        return repeated and bool(self.banned.sum() + self.no_start.sum() + self.no_end.sum() > before)

    def _keep(self, step: int) -> Array:
        """Rule out this step's near-duplicates, and return them."""
        distance = 1 - self._features @ self._features[step]
        near: Array = distance < self._limit
        near[near] = np.abs(self._colours[near] - self._colours[step]).mean(1) < _OTHER_COLOURS
        others = np.concatenate([[-1], np.flatnonzero(distance > _SAME_VIEW * self._limit), [len(near)]])
        first, end = others[others < step][-1] + 1, others[others > step][0]
        self.banned[:first] |= near[:first]
        self.no_end[first:step] |= near[first:step]
        self.no_start[step + 1 : end] |= near[step + 1 : end]
        self.banned[end:] |= near[end:]
        return near
