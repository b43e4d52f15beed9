"""`video.frames`: the picture of each step, decoded only when a method asks for it."""

import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, overload

from vsbench.io.arrays import Array
from vsbench.io.errors import UserError
from vsbench.io.files import file_digest, stamp
from vsbench.media.decode import Clip

MOST_SKIPPED = 16
"""Steps. To reach one that is further ahead, decoding starts again from a keyframe."""


class Frames(Sequence[Array]):
    """Each is (height, width, 3) uint8 RGB. None is kept, so a loop over them takes little memory."""

    def __init__(self, path: Path, picks: Array) -> None:
        self._path, self._picks, self._stamp = path, picks, stamp(path)
        self.checksum = file_digest(path)
        """A hash of the video file, which goes into jobs' ids."""

    def __len__(self) -> int:
        return len(self._picks)

    def __iter__(self) -> Iterator[Array]:
        return self._from(0)

    @overload
    def __getitem__(self, index: int) -> Array: ...

    @overload
    def __getitem__(self, index: slice) -> list[Array]: ...

    def __getitem__(self, index: Any) -> Any:
        steps = range(len(self))[index]
        return [self[step] for step in steps] if isinstance(index, slice) else _CURSOR.picture(self, steps)

    def _from(self, step: int) -> Iterator[Array]:
        if stamp(self._path) != self._stamp:
            raise UserError(f"{self._path} changed after this job was planned. Run the command again.")
        return _clip(self._path, self._stamp).pictures(self._picks[step:])


def frames_at(path: Path, seconds: Array, slack: float) -> Frames:
    """The pictures at these times. The last of them must be within `slack` seconds of the video's end."""
    clip = Clip.open(path)
    if abs(clip.duration - seconds[-1]) > slack:
        raise UserError(f"{path} lasts {clip.duration:.0f} s, and its last step is at {seconds[-1]:.0f} s.")
    return Frames(path, (seconds * clip.n_frames / clip.duration).astype(int).clip(max=clip.n_frames - 1))


@lru_cache(maxsize=4)
def _clip(path: Path, version: object) -> Clip:
    return Clip.open(path)


class _Cursor:
    """One decoder stays open in a process, so that asking for steps in order decodes their video once."""

    def __init__(self) -> None:
        self._lock, self._step = threading.Lock(), 0
        self._frames: Frames | None = None
        self._pictures: Iterator[Array] = iter(())

    def picture(self, frames: Frames, step: int) -> Array:
        with self._lock:
            if frames is not self._frames or not 0 <= step - self._step <= MOST_SKIPPED:
                self._step, self._pictures = step, frames._from(step)
            self._frames = None  # in case decoding fails
            for _ in range(self._step, step + 1):
                picture = next(self._pictures)
            self._frames, self._step = frames, step + 1
            return picture


_CURSOR = _Cursor()
