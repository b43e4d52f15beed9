"""Decides which video is meant by an HDF5 group, a split file, a prediction, an annotation or a file name.

A *key* is what vsbench calls a video, and an *alias* is what another file calls it. Names decide, and the
lengths must agree. `video_N` is only a number, which may count in the file's own order or in the standard
one. If the evidence leaves any doubt, a UserError says so.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from itertools import pairwise

import numpy as np

from vsbench.io.arrays import Array
from vsbench.io.errors import UserError, user_errors
from vsbench.summarization.datasets.catalog import CATALOG
from vsbench.summarization.datasets.origins import Origin, dataset_in

TOLERANCE = 5
"""Frames by which two counts of one video may differ, as decoders disagree."""
VIDEO_SUFFIXES = (  # noqa: SIM905
    ".mp4 .mkv .webm .mov .qt .avi .divx .m4v .3gp .3g2 .mpg .mpeg .m2v .vob .mod .tod .ts .mts .m2t .m2ts "
    ".wmv .asf .flv .f4v .ogv .mxf .dv .y4m .rm .rmvb .gif"
).split()
_SUFFIX = re.compile(f"({'|'.join(map(re.escape, [*VIDEO_SUFFIXES, '.mat', '.npy']))})+$")
_NUMBERINGS = {"file": "as the file numbers them", "standard": "in the standard order"}


@dataclass(frozen=True)
class Evidence:
    """What is known of a video, besides the key that it goes by."""

    names: tuple[str, ...] = ()
    """All of its known names. The first is the one to display."""
    frames: int | None = None
    steps: int | None = None

    def gap(self, other: "Evidence") -> int:
        """By how many frames their lengths disagree."""
        if self.frames is None or other.frames is None or (self.steps and self.steps == other.steps):
            return 0
        return abs(self.frames - other.frames)


def pad_or_cut(rows: Array, n_frames: int) -> Array:
    """(..., frames) cut or padded to a video's length. Booleans get False, and scores their last value."""
    if rows.shape[-1] == n_frames:
        return rows
    padding = [(0, 0)] * (rows.ndim - 1) + [(0, max(0, n_frames - rows.shape[-1]))]
    return (np.pad(rows, padding) if rows.dtype == bool else np.pad(rows, padding, "edge"))[..., :n_frames]


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    """A name without the case, punctuation and file suffix that vary between copies."""
    stem = _SUFFIX.sub("", unicodedata.normalize("NFC", name).strip().casefold())
    return re.sub(r"[\W_]", "", stem) or stem


@lru_cache(maxsize=4096)
def _number(name: str) -> int | None:
    found = re.fullmatch(r"video(\d{1,9})", _plain(name))
    return int(found[1]) if found else None


@dataclass(frozen=True)
class VideoIndex:
    """The videos of one dataset by key, and the ways in which other files may refer to them."""

    file: str
    videos: Mapping[str, Evidence]
    groups: Mapping[str, str] = field(default_factory=dict)
    """The HDF5 group behind each key."""
    dataset: str = ""
    """The standard dataset that these videos are from, if any."""
    standard: Mapping[str, str] = field(default_factory=dict)
    """What that dataset calls each key."""

    @property
    def numbered(self) -> bool:
        """Whether `video_N` stands for any of these videos."""
        return bool(self._numbers["file"] or self.standard)

    def name(self, key: str) -> str:
        return next(iter(self.videos[key].names), key)

    def excludes(self, origin: Origin) -> bool:
        """Whether an alias with this path belongs to another dataset."""
        if self.dataset:
            return origin.dataset not in ("", self.dataset)
        named = origin.dataset in CATALOG and origin.dataset != dataset_in(self.file)
        return named and origin.file != self.file

    def resolve(self, aliases: Mapping[str, Evidence], numbering: str | None = None) -> dict[str, str]:
        """The key for each alias that names one of these videos. Lengths only decide between numberings."""
        plain = all(alias in self.groups and not each.names for alias, each in aliases.items())
        if plain and not self.standard and numbering in (None, "file"):  # quick, for 30,000 videos
            return {alias: alias for alias in aliases}
        numberings = [numbering] if numbering else ["file", "standard"]
        readings: dict[str, dict[str, str]] = {each: {} for each in numberings}
        for alias, evidence in aliases.items():
            if self.excludes(origin := Origin.of(alias)):
                continue
            named = self._named(alias, evidence)
            number = _number(re.split(r"[/\\]", alias)[-1])
            for each, reading in readings.items():
                allowed = numbering or self._allows(origin, each)
                numbered = self._numbers[each].get(number) if allowed else None
                if key := named or numbered:
                    reading[alias] = key
        fitting = {
            each: sum(self.videos[key].gap(aliases[alias]) <= TOLERANCE for alias, key in reading.items())
            for each, reading in readings.items()
        }
        first, *others = sorted(readings, key=lambda each: (-fitting[each], -len(readings[each])))
        for other in (each for each in others if fitting[each] == fitting[first] > 0):
            for alias, key in readings[first].items():
                if (rival := readings[other].get(alias, key)) != key:
                    raise UserError(
                        f"{alias} is {self.name(key)!r} {_NUMBERINGS[first]}, and {self.name(rival)!r} "
                        f"{_NUMBERINGS[other]}, and {self.file} fits both readings.\n"
                        'Choose in a protocol file, with `numbering = "file"` or `numbering = "standard"`.'
                    )
        return readings[first]

    def match(self, aliases: Mapping[str, Evidence], numbering: str | None = None) -> dict[str, str]:
        """As `resolve`, but each alias must have its video's length, and no video may have two aliases."""
        found = self.resolve(aliases, numbering)
        for alias, key in found.items():
            if self.videos[key].gap(aliases[alias]) > TOLERANCE:
                raise UserError(
                    f"{alias} has {aliases[alias].frames} frames, and is named as {self.name(key)!r}, "
                    f"which has {self.videos[key].frames}."
                )
        self.check_distinct(found)
        return found

    def match_steps(self, aliases: Mapping[str, Evidence], numbering: str | None = None) -> dict[str, str]:
        """The alias for each key, among entries that have one row for each step. Any conflict is refused."""
        sized = {alias: replace(each, frames=each.frames or each.steps) for alias, each in aliases.items()}
        found = self.resolve(sized, numbering)
        self.check_distinct(found)
        for alias, key in found.items():
            ours, theirs = self.videos[key], aliases[alias]
            names = [
                {_plain(name) for name in each.names if _number(name) is None} for each in (ours, theirs)
            ]
            if all(names) and not names[0] & names[1]:
                raise UserError(
                    f"Its {alias} is {theirs.names[0]!r}, and in {self.file} that is {self.name(key)!r}."
                )
            if theirs.frames and ours.frames and abs(theirs.frames - ours.frames) > TOLERANCE:
                raise UserError(f"Its {alias} has {theirs.frames} frames, and {ours.frames} in {self.file}.")
        return {key: alias for alias, key in found.items()}

    def check_distinct(self, found: Mapping[str, str]) -> None:
        first: dict[str, str] = {}
        for alias, key in found.items():
            if first.setdefault(key, alias) != alias:
                raise UserError(f"{first[key]} and {alias} are both {self.name(key)!r}. Keep one of them.")

    def find(self, name: str, frames: int) -> str | None:
        """The key of a video file, found by its name or else by a length that only one video has."""
        evidence = Evidence(frames=frames)
        if named := self.match({name: evidence}, "name" if _number(name) in self._numbers["name"] else None):
            return named[name]
        gaps = {key: video.gap(evidence) for key, video in self.videos.items() if video.frames}
        near = [key for key in gaps if not gaps[key]] or [key for key in gaps if gaps[key] <= TOLERANCE]
        return near[0] if len(near) == 1 else None

    def pair(
        self, aliases: Mapping[str, Evidence], order: Mapping[str, str], numbering: str | None = None
    ) -> tuple[dict[str, str], bool]:
        """Pair a complete list of these videos with their keys, and say whether `order` had to break a tie.

        Names decide first, and then the closest lengths. `order` is the pairing that numbers or positions
        suggest. It is used only if no name or length contradicts it.
        """
        unplaced = aliases.keys() - self.resolve(aliases, numbering).keys()
        foreign = any(_number(alias) is not None for alias in unplaced)  # as when one list counts from 0
        found = self.match(aliases, "none" if foreign else numbering)
        ordered = {**order, **found}
        gaps = [self.videos[key].gap(aliases[alias]) for alias, key in ordered.items() if key in self.videos]
        plausible = (
            len(gaps) == len(aliases) == len(set(ordered.values()))
            and all(order.get(alias, key) == key for alias, key in found.items())
            and max(gaps) <= TOLERANCE
        )
        taken = set(found.values())
        theirs = sorted(aliases.keys() - found.keys(), key=lambda alias: (aliases[alias].frames or 0, alias))
        ours = sorted(self.videos.keys() - taken, key=lambda key: (self.videos[key].frames or 0, key))
        if not theirs:
            return found, False
        unknown = sum(each.frames is None for each in (*aliases.values(), *self.videos.values()))
        if len(theirs) != len(ours) or unknown:  # lengths alone can't pair these off
            if plausible and 2 * unknown < len(aliases):
                return ordered, False
            raise UserError(f"Nothing says which video {theirs[0]} is. Give it the video's name.")

        def gap(alias: str, key: str) -> int:
            return self.videos[key].gap(aliases[alias])

        closest = dict(zip(theirs, ours, strict=True))
        worst = max(map(gap, theirs, ours))
        if worst > TOLERANCE:
            misfit = {
                alias: (min(gap(alias, k) for k in ours), gap(alias, closest[alias])) for alias in theirs
            }
            odd = max(theirs, key=misfit.__getitem__)
            raise UserError(
                f"{odd} has {aliases[odd].frames} frames, which fits no video that is left for it."
            )
        slack = max(worst, *gaps) if plausible else worst
        tied = [(a, b) for a, b in pairwise(theirs) if max(gap(a, closest[b]), gap(b, closest[a])) <= slack]
        if plausible and max(gap(alias, ordered[alias]) for alias in theirs) <= worst:
            return ordered, bool(tied)
        if tied:
            raise UserError(
                f"{' and '.join(tied[0])} are too alike in length to tell apart. Give their names."
            )
        return found | closest, False

    def _allows(self, origin: Origin, numbering: str) -> bool:
        """Whether an alias may use this numbering. A path to this file, or to the standard one, fixes it."""
        own = origin.file == self.file
        standard = bool(self.dataset) and origin.file == CATALOG[self.dataset].downloads[0].name
        return own == standard or not self._numbers["file"] or numbering == ("file" if own else "standard")

    def _named(self, alias: str, evidence: Evidence) -> str | None:
        claims = map(self._called, (alias, *evidence.names))
        if not (sets := list(filter(None, claims))):
            return None
        if len(keys := set.intersection(*sets)) != 1:
            rivals = " or ".join(sorted(f"{key} ({self.name(key)})" for key in set.union(*sets))[:2])
            raise UserError(f"By its names, {alias} could be {rivals}.")
        return keys.pop()

    def _called(self, path: str) -> set[str] | None:
        """The keys that the path's longest known ending names. A title may itself hold slashes."""
        parts = re.split(r"[/\\]", path)
        endings = ("/".join(parts[at:]) for at in range(len(parts)))
        return next(filter(None, (self._names.get(e) or self._names.get(_plain(e)) for e in endings)), None)

    @cached_property
    def _names(self) -> dict[str, set[str]]:
        """The keys that each name, other than a number, may stand for."""
        names = defaultdict(set)
        for key, video in self.videos.items():
            for name in (*video.names, self.groups.get(key, key)):
                if _number(name) is None:
                    names[_plain(name)].add(key)
        return names | {group: {key} for key, group in self.groups.items() if _number(group) is None}

    @cached_property
    def _numbers(self) -> dict[str, dict[int | None, str]]:
        """For each numbering, the key that `video_N` stands for."""
        named = {key: video.names[0] for key, video in self.videos.items() if video.names}
        numberings = {"file": self.groups, "standard": self.standard, "name": named, "none": {}}
        return {
            numbering: {number: key for key, name in names.items() if (number := _number(name)) is not None}
            for numbering, names in numberings.items()
        }


@cache
def _catalog(dataset: str) -> VideoIndex:
    videos = {}
    for key, video in CATALOG[dataset].videos.items():
        # TVSum's own annotation file holds its titles' UTF-8 bytes as if they were Latin-1.
        names = (video.title, video.name, video.title.encode().decode("latin-1"))
        videos[key] = Evidence(tuple(filter(None, names)), video.frames)
    return VideoIndex(CATALOG[dataset].title, videos, dataset=dataset)


def identify(file: str, groups: Mapping[str, Evidence], dataset: str = "") -> VideoIndex:
    """Index a file's groups. If `dataset` is a standard one, the groups must be exactly its videos.

    The videos then take their standard keys. So do those of any file with exactly the standard frame counts.
    """
    own = VideoIndex(file, groups, {group: group for group in groups})
    for name in CATALOG.keys() - {dataset}:
        if len(groups) > len(CATALOG[name].videos):
            continue
        with suppress(UserError):
            own = _as_standard(file, groups, name, required=False)
    if dataset not in CATALOG:
        return own
    wanted = CATALOG[dataset]
    if own.dataset:
        raise UserError(
            f"{file} is {CATALOG[own.dataset].title}'s file, and this protocol is for {wanted.title}."
        )
    if len(groups) != len(wanted.videos):
        raise UserError(f"{file} holds {len(groups)} videos, and {wanted.title} has {len(wanted.videos)}.")
    with user_errors(f"Can't match the videos of {file} with {wanted.title}'s", UserError):
        return _as_standard(file, groups, dataset, required=True)


def _as_standard(file: str, groups: Mapping[str, Evidence], dataset: str, required: bool) -> VideoIndex:
    catalog = _catalog(dataset)
    found, _ = catalog.pair(groups, {group: f"video_{n}" for group in groups if (n := _number(group))})
    exact = all(groups[group].frames == catalog.videos[key].frames for group, key in found.items())
    if len(found) == len(catalog.videos) and (required or exact):
        by_key = {key: group for group, key in found.items()}
        keys = {key: by_key[key] for key in catalog.videos}
    else:
        keys = {group: group for group in groups}
    videos = {
        key: replace(groups[group], names=catalog.videos[found[group]].names + groups[group].names)
        for key, group in keys.items()
    }
    return VideoIndex(file, videos, keys, dataset, {key: found[group] for key, group in keys.items()})
