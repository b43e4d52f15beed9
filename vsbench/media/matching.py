"""Matches video files to the videos of an annotated dataset, for `data extract --like`."""

from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np

from vsbench.io.arrays import Array
from vsbench.io.errors import UserError, user_errors
from vsbench.io.files import file_digest
from vsbench.io.hdf5 import open_hdf5
from vsbench.media.decode import Clip
from vsbench.summarization.datasets.features import raise_problems, read_videos
from vsbench.summarization.datasets.fields import field_names
from vsbench.summarization.datasets.locate import annotation_file
from vsbench.summarization.datasets.tvsum_annotations import match_annotations, read_annotations


class AnnotatedDataset:
    def __init__(self, path: Path) -> None:
        source = read_videos(path)
        raise_problems(path, source.problems)
        self.path, self.digest = path, file_digest(path)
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

    def match(self, clip: Clip) -> tuple[str, Array]:
        """The clip's group and its picks."""
        with user_errors(clip.path, UserError):
            key = self.index.find(clip.path.stem, clip.n_frames)
        if not key:
            raise UserError(
                f"{clip.path} matches no one video of {self.path.name} by its name or its length."
            )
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
