"""Reads and adds to the HDF5 file that `vsbench data extract` writes."""

import shutil
from itertools import count
from pathlib import Path
from typing import NamedTuple

import h5py

from vsbench.io.errors import UserError, user_errors
from vsbench.io.files import atomic_path, digest
from vsbench.io.hdf5 import as_text, open_hdf5
from vsbench.io.tensor_files import read_tensors
from vsbench.media.matching import AnnotatedDataset


class Extracted(NamedTuple):
    group: str
    path: str
    """The hash of where the video's file was."""


def path_hash(video: Path) -> str:
    return digest(str(video.resolve()))


def finished_videos(out: Path, backbone: str, like: AnnotatedDataset | None) -> dict[str, Extracted]:
    """The videos that earlier runs extracted, by the hash of their content and settings."""
    if not out.exists():
        return {}
    with open_hdf5(out) as file:
        made = tuple(as_text(file.attrs.get(name, "")) for name in ("backbone", "like"))
        if made != (backbone, like.digest if like else ""):
            raise UserError(
                f"{out} exists, and wasn't extracted with this backbone and --like. Choose another --out."
            )
        return {
            as_text(group.attrs["source"]): Extracted(name, as_text(group.attrs["path"]))
            for name, group in file.items()
        }


def assemble(
    out: Path, videos: dict[str, Path], fresh: dict[str, Path], backbone: str, like: AnnotatedDataset | None
) -> list[str]:
    """Bring `out` up to date, and return its groups.

    `videos` holds each video's file by its hash, and `fresh` the arrays of those that were just extracted.
    A renamed video keeps its group, and a changed one replaces its group.
    """
    with user_errors(f"Can't write {out}", OSError), atomic_path(out) as temporary:
        if out.exists():
            shutil.copyfile(out, temporary)
        with h5py.File(temporary, "a", locking=False) as file:
            file.attrs.update({"backbone": backbone} | ({"like": like.digest} if like else {}))
            replaceable = {}
            for name, group in list(file.items()):
                if (source := as_text(group.attrs["source"])) in fresh:  # its new name matches another group
                    del file[name]
                elif source not in videos:
                    replaceable[as_text(group.attrs["path"])] = name
                elif as_text(group.attrs["path"]) != path_hash(videos[source]):
                    _name(group, videos[source], like)
            for source, part in fresh.items():
                arrays, about = read_tensors(part)
                unused = next(each for n in count(len(file) + 1) if (each := f"video_{n}") not in file)
                name = about["group"] or replaceable.get(path_hash(videos[source]), unused)
                if not like and {"user_summary", "user_scores"} & set(file.get(name, ())):
                    raise UserError(f"Replacing {name} of {out} would lose its labels. Choose another --out.")
                file.pop(name, None)
                group = file.create_group(name)
                if like:
                    like.copy_labels(name, group)
                for key, value in arrays.items():
                    if key not in group:
                        group[key] = value
                group.attrs["source"] = source
                _name(group, videos[source], like)
            return list(file)


def _name(group: h5py.Group, video: Path, like: AnnotatedDataset | None) -> None:
    """Record the video's file. The name that an annotated dataset gives it stays."""
    group.attrs["path"] = path_hash(video)
    if not (like and like.names(group.name)):
        group.pop("video_name", None)
        group["video_name"] = video.stem
