"""The input of a summarizer."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

from vsbench.io.arrays import Array, LazyArray, loaded
from vsbench.io.errors import UserError


class Streams(Mapping[str, Array]):
    """A read-only mapping of read-only arrays."""

    def __init__(self, arrays: Mapping[str, Array | LazyArray]) -> None:
        self.stored: dict[str, Array | LazyArray] = dict(getattr(arrays, "stored", arrays))

    def __getitem__(self, name: str) -> Array:
        if name not in self.stored:
            raise KeyError(f"no stream '{name}': declare it in the Method, and give it with --stream")
        return loaded(self.stored[name])

    def __contains__(self, name: object) -> bool:
        return name in self.stored

    def __iter__(self) -> Iterator[str]:
        return iter(self.stored)

    def __len__(self) -> int:
        return len(self.stored)

    def __repr__(self) -> str:
        return repr(self.stored)


class _Lazy:
    """A field that may be given as a LazyArray, which it then reads whenever it is asked."""

    def __set_name__(self, owner: object, name: str) -> None:
        self._name = name

    def __get__(self, video: object, owner: object) -> Array:
        if video is None:
            raise AttributeError(self._name)  # which tells `dataclass` that there is no default
        return loaded(vars(video)[self._name])

    def __set__(self, video: object, array: Array | LazyArray) -> None:
        vars(video)[self._name] = array


def _refuse(message: str) -> Array:
    raise UserError(message)


def absent_features(steps: int, message: str) -> LazyArray:
    """For a video of a dataset that has only labels. A method that reads them fails with this message."""
    return LazyArray(partial(_refuse, message), (steps, 0), "")


@dataclass(frozen=True, eq=False)
class Video:
    """One video as a summarizer sees it: read-only arrays, and no labels, path or name."""

    features: _Lazy = _Lazy()
    """(steps, dim) float32. Each row has unit length, or is all zero."""
    picks: Array  # type: ignore[misc]
    """(steps,) the frame that each step was sampled from."""
    n_frames: int  # type: ignore[misc]
    shots: _Lazy = _Lazy()
    """(shots, 2) the first and last frame of each shot."""
    streams: Mapping[str, Array] = field(default_factory=dict)
    """Further features by name, such as "text". Each is (steps, its own dim), with rows like `features`."""
    captions: Sequence[str] = ()
    """One text for each step. This and the next two are empty unless the Method has them in its `inputs`."""
    query: str = ""
    """What the summary is meant to be about, such as the video's title."""
    frames: Sequence[Array] = ()
    """Each step's (height, width, 3) uint8 RGB picture. It is decoded each time that you ask for it."""
    backbones: Mapping[str, str | None] = field(default_factory=dict)
    """What made each stream, and under "" what made `features`, where their files say."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "streams", streams := Streams(self.streams))
        for array in (vars(self)["features"], self.picks, vars(self)["shots"], *streams.stored.values()):
            if not isinstance(array, LazyArray):
                array.setflags(write=False)
        for name, array in streams.stored.items():
            if len(array.shape) != 2 or array.shape[0] != self.steps:
                raise ValueError(f"the stream '{name}' has shape {array.shape}, not ({self.steps}, dim)")
        for name in ("captions", "frames"):
            if len(each := getattr(self, name)) not in (0, self.steps) or isinstance(each, str):
                raise ValueError(f"{name} needs one entry for each of the {self.steps} steps")

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copy is read-only too."""
        vars(self).update(state)
        self.__post_init__()

    def with_streams(self, streams: Mapping[str, Any], backbones: Mapping[str, str | None] = {}) -> Self:
        """The same video with these streams. Unlike `dataclasses.replace`, it reads nothing from disk."""
        known = {"": self.backbones.get(""), **backbones}
        return self.with_inputs(streams=streams, backbones=known)

    def with_inputs(self, **inputs: Any) -> Self:
        """The same video with these `captions`, `query` or `frames`."""
        return type(self)(**vars(self) | inputs)

    @property
    def steps(self) -> int:
        return int(vars(self)["features"].shape[0])

    @property
    def dim(self) -> int:
        """The width of `features`."""
        return int(vars(self)["features"].shape[1])

    @property
    def shot_lengths(self) -> Array:
        """(shots,) in frames."""
        lengths: Array = self.shots[:, 1] - self.shots[:, 0] + 1
        return lengths

    @property
    def shot_of_step(self) -> Array:
        """(steps,) the index of the shot that each step lies in."""
        return self.shots[:, 1].searchsorted(self.picks)
