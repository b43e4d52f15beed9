"""Matches video files to the videos of an annotated dataset, for `data extract --like`."""

from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np

from vsbench.api import Array
from vsbench.data.annotations import match_annotations, read_annotations
from vsbench.data.hdf5 import open_hdf5
from vsbench.data.locate import annotation_file
from vsbench.data.videos import field_names, read_videos, refuse
from vsbench.errors import UserError, blame
from vsbench.files import file_digest
from vsbench.video.decode import Clip


class Annotated:
    def __init__(self, path: Path) -> None:
        source = read_videos(path)
        refuse(path, source.problems)
        self.path, self.digest = path, file_digest(path)
        self.videos = {group: source.videos[key] for key, group in source.index.groups.items()}
        self.index = source.index
        if beside := annotation_file(path):  # video files are often named after the annotations' ids
            with blame(beside, UserError):
                keys, _ = match_annotations(read_annotations(beside), self.index)
            videos = dict(self.index.videos)
            for name, key in keys.items():
                videos[key] = replace(videos[key], names=(*videos[key].names, name))
            self.index = replace(self.index, videos=videos)
        self._files: dict[str, Path] = {}

    def match(self, clip: Clip) -> tuple[str, Array]:
        """The clip's group and its picks."""
        with blame(clip.path, UserError):
            key = self.index.find(clip.path.stem, clip.n_frames)
        if not key:
            raise UserError(
                f"{clip.path} matches no one video of {self.path.name} by its name or its length."
            )
        group = self.index.groups[key]
        if (first := self._files.setdefault(group, clip.path)) != clip.path:
            raise UserError(f"{clip.path} matches {group}, as {first} does. Pass only the right one.")
        return group, np.minimum(self.videos[group].picks, clip.n_frames - 1)

    def copy_labels(self, name: str, into: h5py.Group) -> None:
        with open_hdf5(self.path) as file:
            for usual, field in field_names(file[name]).items():
                if usual != "features":
                    file.copy(file[name][field], into, usual)
