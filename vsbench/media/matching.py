"""Matches video files to the videos of an annotated dataset, for `--videos` and `data extract --like`."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import h5py
import numpy as np

from vsbench.io.arrays import Array
from vsbench.io.errors import UserError, user_errors
from vsbench.io.files import file_digest, files_in
from vsbench.io.hdf5 import open_hdf5
from vsbench.media.decode import Clip
from vsbench.media.frames import Frames
from vsbench.summarization.datasets.features import VideoFile
from vsbench.summarization.datasets.fields import field_names
from vsbench.summarization.datasets.identity import VIDEO_SUFFIXES
from vsbench.summarization.datasets.locate import annotation_file
from vsbench.summarization.datasets.tvsum_annotations import match_annotations, read_annotations


def frames_in(folder: Path, source: VideoFile, keys: Iterable[str]) -> dict[str, Frames]:
    """The frames of these videos of `source`. Files of other videos are passed over."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. --videos takes the folder of the video files.")
    dataset, found, frames = AnnotatedDataset(source), {}, {}
    for file in files_in(folder):
        if file.suffix.lower() in VIDEO_SUFFIXES and (match := dataset.find(Clip.open(file))):
            found[match[0]] = file, match[1]
    for key in keys:
        if source.index.groups[key] not in found:
            raise UserError(
                f"{folder} has no file for {key} ({source.index.name(key)}), "
                f"by its name or by its {source.videos[key].n_frames} frames."
            )
        frames[key] = Frames(*found[source.index.groups[key]])
    return frames


class AnnotatedDataset:
    def __init__(self, source: VideoFile) -> None:
        self.path = path = source.path
        self.videos = {group: source.videos[key] for key, group in source.index.groups.items()}
        self.index = source.index
        if beside := annotation_file(path):  # video files are often named after the annotations' ids
            with user_errors(beside, UserError):
                keys, _ = match_annotations(read_annotations(beside), self.index)
            videos = dict(self.index.videos)
            for name, key in keys.items():
                videos[key] = replace(videos[key], names=(*videos[key].names, name))
            self.index = replace(self.index, videos=videos)
        self._files: dict[str, Path] = {}

    @cached_property
    def digest(self) -> str:
        return file_digest(self.path)

    def match(self, clip: Clip) -> tuple[str, Array]:
        """The clip's group and its picks."""
        if not (found := self.find(clip)):
            raise UserError(
                f"{clip.path} matches no one video of {self.path.name} by its name or its length."
            )
        return found

    def find(self, clip: Clip) -> tuple[str, Array] | None:
        with user_errors(clip.path, UserError):
            if not (key := self.index.find(clip.path.stem, clip.n_frames)):
                return None
        group = self.index.groups[key]
        if (first := self._files.setdefault(group, clip.path)) != clip.path:
            raise UserError(f"{clip.path} matches {group}, as {first} does. Pass only the right one.")
        return group, np.minimum(self.videos[group].picks, clip.n_frames - 1)

    def names(self, group: str) -> bool:
        """Whether the dataset gives this group's video a name."""
        with open_hdf5(self.path) as file:
            return "video_name" in field_names(file[group])

    def copy_labels(self, name: str, into: h5py.Group) -> None:
        with open_hdf5(self.path) as file:
            for usual, field in field_names(file[name]).items():
                if usual != "features":
                    file.copy(file[name][field], into, usual)
