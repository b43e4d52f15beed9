"""Reads the label-free part of a dataset: its videos, and which is which."""

from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from vsbench.api.task import NO_FEATURES
from vsbench.api.video import Video, absent_features
from vsbench.io.arrays import Array, LazyArray
from vsbench.io.errors import UserError, user_errors
from vsbench.io.hdf5 import InvalidData, read_numbers
from vsbench.summarization.datasets.fields import field_names
from vsbench.summarization.datasets.identity import Evidence, VideoIndex, identify
from vsbench.summarization.datasets.readers import Version
from vsbench.summarization.datasets.scan import scaled, scan


@dataclass(frozen=True)
class Videos:
    """What captions and streams are matched against."""

    path: Path
    index: VideoIndex
    videos: dict[str, Video]


@dataclass(frozen=True)
class VideoFile(Videos):
    version: Version
    lacks: dict[str, list[str]]
    """For videos that can only train, the fields that they would need to be tested."""
    problems: list[str]
    backbone: str | None
    synthetic: bool
    copies: list[tuple[str, str]]
    """Pairs of keys that hold the same video."""
    no_features: str
    """If the file has only labels, where its features come from."""

    @property
    def dim(self) -> int:
        return next(iter(self.videos.values())).dim

    @property
    def features(self) -> str:
        """What made the features, as tables show it."""
        return NO_FEATURES if self.no_features else f"{self.backbone or self.path.stem} ({self.dim}-d)"


def raise_problems(path: Path, problems: list[str]) -> None:
    if problems:
        more = f"\n`vsbench data check {path}` lists all {len(problems)} problems."
        raise UserError(f"{path}: {problems[0]}.{more if problems[1:] else ''}")


def read_videos(path: Path, dataset: str = "", stream: bool = False) -> VideoFile:
    """Read a file's videos. If `dataset` is a standard one, the file must hold that dataset's videos.

    Shots are found for videos that have none, unless the file is a `stream`.
    """
    found = _read_groups(Version.of(path), stream)
    if found.problems:
        return found
    index = identify(path.name, found.index.videos, dataset)
    if not index.standard:
        return found
    videos = {key: found.videos[group] for key, group in index.groups.items()}
    lacks = {key: found.lacks[group] for key, group in index.groups.items() if group in found.lacks}
    keys = {group: key for key, group in index.groups.items()}
    copies = [(keys[one], keys[other]) for one, other in found.copies if one in keys and other in keys]
    return replace(found, index=index, videos=videos, lacks=lacks, copies=copies)


@lru_cache(maxsize=2)
def _read_groups(version: Version, stream: bool) -> VideoFile:
    """The last files are kept until they change, because one command asks for them several times."""
    path, found, videos = version.path, scan(version, stream), {}
    evidence = {name: Evidence(names) for name, names in found.names.items() if name not in found.videos}
    for name, (dim, n_frames, checksum, picks, shots) in found.videos.items():
        features: Any = found.held.get(name)
        if found.no_features:
            features = absent_features(len(picks), found.no_features)
        elif features is None or found.quickly_hashed:  # a LazyArray carries its hash
            read = partial(_read_features, version, name, stream) if features is None else features.copy
            features = LazyArray(read, (len(picks), dim), checksum)
        videos[name] = Video(features, picks, n_frames, shots, backbones={"": found.backbone})
        guessed = {"n_frames", "change_points"} <= set(found.lacks.get(name, ()))
        evidence[name] = Evidence(found.names[name], *(() if guessed else (n_frames, len(picks))))
    index = VideoIndex(
        path.name, {name: evidence[name] for name in found.names}, {name: name for name in found.names}
    )
    return VideoFile(
        path,
        index,
        videos,
        version,
        found.lacks,
        found.problems,
        found.backbone,
        found.synthetic,
        found.copies,
        found.no_features,
    )


def _read_features(version: Version, name: str, stream: bool) -> Array:
    return _recent_features(version, name, stream).copy()  # torch can write to a read-only array


@lru_cache(maxsize=2)
def _recent_features(version: Version, name: str, stream: bool) -> Array:
    """Methods ask for one video's features several times in a row."""
    with user_errors(f"Can't read {name} of {version.path}", OSError, InvalidData):
        group = version.group(name)
        return scaled(read_numbers(group, field_names(group)["features"]), stream)
