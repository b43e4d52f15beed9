"""A job's score arrays when they are too large to hold: hundreds of checkpoints on thousands of videos."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import IO, Any

import numpy as np

from vsbench.io.arrays import Array

BLOCK = 2**23
"""How many scores are in memory at a time."""


class Scores(Sequence[Array]):
    """Each test item's (checkpoints, length) array. The items lie side by side, as columns on disk."""

    def __init__(self, checkpoints: int, lengths: Sequence[int], read: Callable[[int, int], Array]) -> None:
        """`read(start, stop)` gives those columns."""
        self.checkpoints, self.lengths, self._read = checkpoints, list(lengths), read
        self._starts = [0, *accumulate(lengths)]

    @classmethod
    def of(cls, arrays: Sequence[Array]) -> "Scores":
        if isinstance(arrays, Scores):
            return arrays
        whole = np.concatenate(arrays, axis=1)
        return cls(len(whole), [each.shape[1] for each in arrays], lambda start, stop: whole[:, start:stop])

    def held_if_small(self) -> Sequence[Array]:
        return list(self) if self.checkpoints * self._starts[-1] <= BLOCK else self

    def blocks(self) -> Iterator[tuple[int, Array, list[int]]]:
        """Runs of whole items: the first column, the columns, and where in them each later item starts."""
        first, starts = 0, self._starts
        for end in range(1, len(self) + 1):
            if end == len(self) or (starts[end + 1] - starts[first]) * self.checkpoints > BLOCK:
                cuts = [start - starts[first] for start in starts[first + 1 : end]]
                yield starts[first], self._read(starts[first], starts[end]), cuts
                first = end

    def __iter__(self) -> Iterator[Array]:
        for _, columns, cuts in self.blocks():
            yield from np.split(columns, cuts, axis=1)

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, index: Any) -> Any:
        index = range(len(self))[index]
        return self._read(self._starts[index], self._starts[index + 1])


class Collector:
    """Gathers one test set's predictions, checkpoint by checkpoint. Arrays go into a temporary file."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._count = file, 0
        self._lengths: list[int] = []
        self._values: list[list[Any]] = []

    def add(self, predictions: list[Any]) -> None:
        if not isinstance(predictions[0], np.ndarray):
            self._values.append(predictions)
            return
        lengths = [len(each) for each in predictions]
        if self._count and lengths != self._lengths:
            raise ValueError("an item's prediction must have the same length at every checkpoint")
        self._lengths, self._count = lengths, self._count + 1
        self._file.write(np.concatenate(predictions, dtype=np.float32).data)

    def by_item(self) -> Sequence[Any]:
        """It may read the file, which must still be open then."""
        if self._values:
            return [list(each) for each in zip(*self._values, strict=True)]
        return Scores(self._count, self._lengths, self._columns).held_if_small()

    def _columns(self, start: int, stop: int) -> Array:
        columns, width = np.empty((self._count, stop - start), np.float32), sum(self._lengths)
        for number, row in enumerate(columns):
            self._file.seek(4 * (number * width + start))
            row[:] = np.frombuffer(self._file.read(row.nbytes), np.float32)
        return columns
