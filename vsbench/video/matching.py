"""Matches video files to the videos of an annotated dataset, for `data extract --like`."""

import re
from pathlib import Path

import h5py
import numpy as np

from vsbench.api import Array
from vsbench.data.annotations import annotated_ids
from vsbench.data.hdf5 import open_hdf5, text
from vsbench.data.locate import annotation_file
from vsbench.data.videos import read_videos, refuse
from vsbench.errors import UserError
from vsbench.files import file_digest
from vsbench.video.decode import Clip

SLACK = 5
"""Frames by which decoders may disagree about a video's length."""


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


class Annotated:
    def __init__(self, path: Path) -> None:
        source = read_videos(path)
        refuse(path, source.problems)
        self.path, self.digest = path, file_digest(path)
        self.videos = {name: source.videos[key] for key, name in source.groups.items()}
        self.names = {_plain(name): name for name in self.videos}
        with open_hdf5(path) as file:
            self.names |= {
                _plain(text(file[n]["video_name"][()])): n for n in self.videos if "video_name" in file[n]
            }
        # TVSum's files are named after their YouTube ids, which only its annotations know.
        if (beside := annotation_file(path)) and len(ids := annotated_ids(beside)) == len(self.videos):
            self.names |= dict(zip(map(_plain, ids), self.videos, strict=True))

    def match(self, clip: Clip) -> tuple[str, Array]:
        """The clip's group and its picks: by name, or else by an exact and unique frame count."""
        alike = [name for name, video in self.videos.items() if video.n_frames == clip.n_frames]
        name = self.names.get(_plain(clip.path.stem)) or (alike[0] if len(alike) == 1 else None)
        if not name:
            raise UserError(
                f"{clip.path} matches no one video of {self.path.name} by its name or its length."
            )
        video = self.videos[name]
        if abs(video.n_frames - clip.n_frames) > SLACK:
            raise UserError(f"{clip.path} has {clip.n_frames} frames, and {name} has {video.n_frames}.")
        return name, np.minimum(video.picks, clip.n_frames - 1)

    def copy_labels(self, name: str, into: h5py.Group) -> None:
        with open_hdf5(self.path) as file:
            for key in file[name].keys() - {"features"}:
                file.copy(file[name][key], into)
