"""One pass over a dataset, which checks and hashes every video. A large dataset's result is remembered."""

import json
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_128_hexdigest

from vsbench.core.cache import core_version
from vsbench.io.arrays import Array, unit_length
from vsbench.io.errors import UserError
from vsbench.io.files import cache_folder, checksum, digest, natural_key
from vsbench.io.hdf5 import InvalidData, as_text
from vsbench.io.tensor_files import read_tensors, write_tensors
from vsbench.summarization.datasets.copies import exact_copies, near_copies
from vsbench.summarization.datasets.fields import (
    TEST_FIELDS,
    field_names,
    read_unfeatured,
    read_video,
    video_names,
)
from vsbench.summarization.datasets.readers import DEFAULT_READER, Version, open_groups, reader_for

MOST_HELD = 200 * 2**20
"""If a dataset's features take more bytes than this, they stay on disk. So do labels beyond it."""


class Scanned(NamedTuple):
    """What is known of a video without its features."""

    dim: int
    n_frames: int
    checksum: str
    picks: Array
    shots: Array


@dataclass
class Scan:
    names: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For every group, even a faulty one, what it calls its video."""
    lacks: dict[str, list[str]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    backbone: str | None = None
    synthetic: bool = False
    no_features: str = ""
    quickly_hashed: bool = False
    """Stored jobs' ids hold the SHA-256 of the usual layout's unit features. Other layouts get xxHash."""
    videos: dict[str, Scanned] = field(default_factory=dict)
    held: dict[str, Array] = field(default_factory=dict)
    """The unit-length features of every video, or of none."""
    copies: list[tuple[str, str]] = field(default_factory=list)


def scaled(features: Array, stream: bool) -> Array:
    """At unit length. A stream that is one value wide would have only its signs left, so it is not scaled."""
    return features.astype(np.float32) if stream and features.shape[1] == 1 else unit_length(features)


def scan(version: Version, stream: bool) -> Scan:
    path, reader = version.path, reader_for(version.path)
    key = digest([version.stamp, version.sources, reader.value.name, core_version()])
    index = cache_folder() / "indexes" / f"{digest([str(path.absolute()), stream])}.safetensors"
    with suppress(UserError, OSError):
        arrays, about = read_tensors(index)
        if about["key"] == key:
            return _unpacked(arrays, about["scan"])
    found = _read(path, stream, quickly=reader.value.name != DEFAULT_READER)
    if found.videos and not found.held:
        with suppress(UserError):  # without a cache, each process makes its own pass
            arrays, text = _packed(found)
            write_tensors(index, arrays, {"key": key, "scan": text})
    return found


def _read(path: Path, stream: bool, quickly: bool) -> Scan:
    found = Scan(quickly_hashed=quickly)
    size = MOST_HELD * (path.stat().st_size > 4 * MOST_HELD)  # don't even begin to hold a huge file
    with open_groups(path) as groups:
        attributes = getattr(groups, "attrs", {})
        found.backbone = as_text(attributes["backbone"]) if "backbone" in attributes else None
        found.synthetic = bool(attributes.get("synthetic", False))
        found.no_features = as_text(attributes.get("no_features", ""))
        for name in sorted(groups, key=natural_key):
            if not isinstance(group := groups.get(name), Mapping):
                continue
            fields = field_names(group)
            found.names[name] = video_names(group, fields)
            if lacking := [each for each in TEST_FIELDS if each not in fields]:
                found.lacks[name] = lacking
            try:
                read = read_unfeatured if found.no_features else partial(read_video, segment=not stream)
                features, picks, n_frames, shots = read(group, fields)
            except InvalidData as problem:
                found.problems += [f"{name}: {each}" for each in problem.args]
                continue
            if quickly:
                content = features.dtype.str + xxh3_128_hexdigest(np.ascontiguousarray(features).data)
            else:
                content = checksum(features := scaled(features, stream))
            picks = _every_frame(n_frames) if len(picks) == n_frames else picks.copy()
            found.videos[name] = Scanned(features.shape[1], n_frames, content, picks, shots.copy())
            if (size := size + 4 * features.size) <= MOST_HELD and not found.no_features:
                found.held[name] = features
            else:
                found.held.clear()
    if quickly:
        found.held = {name: scaled(features, stream) for name, features in found.held.items()}
    checksums = {name: each.checksum for name, each in found.videos.items()}
    if not found.no_features:
        found.copies = near_copies(found.held) if found.held else exact_copies(checksums)
    if not found.names:
        raise UserError(f"{path} holds no videos. It needs one group for each, with `features` in it.")
    for usual, _ in Counter(video.dim for video in found.videos.values()).most_common(1):
        found.problems += [
            f"{name}: `features` are {video.dim} wide, and other videos' are {usual}"
            for name, video in found.videos.items()
            if video.dim != usual
        ]
    return found


@lru_cache(maxsize=1024)
def _every_frame(n_frames: int) -> Array:
    """The picks where a step is a frame. Videos of one length share them."""
    return np.arange(n_frames)


def _packed(found: Scan) -> tuple[dict[str, Array], str]:
    videos = found.videos.values()
    sampled = [each.picks for each in videos if len(each.picks) < each.n_frames]
    arrays = {
        "picks": np.concatenate([np.zeros(0, np.int64), *sampled]),
        "shots": np.concatenate([each.shots for each in videos]),
    }
    sizes = {name: [*each[:3], len(each.picks), len(each.shots)] for name, each in found.videos.items()}
    return arrays, json.dumps(vars(found) | {"videos": sizes})


def _unpacked(arrays: Mapping[str, Array], text: str) -> Scan:
    about = json.loads(text)
    sizes, found = about.pop("videos"), Scan(**about)
    found.names = {name: tuple(each) for name, each in found.names.items()}
    picks, shots = arrays["picks"], arrays["shots"]
    for name, (dim, n_frames, content, steps, count) in sizes.items():
        own, picks = (picks[:steps], picks[steps:]) if steps < n_frames else (_every_frame(steps), picks)
        found.videos[name], shots = Scanned(dim, n_frames, content, own, shots[:count]), shots[count:]
    return found
