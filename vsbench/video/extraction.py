"""From video files to a dataset in the field's layout.

Each video's arrays are first stored by themselves, so that an interrupted run loses only the one in hand.
"""

import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from itertools import count as count_from
from pathlib import Path

import h5py
import numpy as np

from vsbench.api import Weights
from vsbench.context import Context
from vsbench.data.hdf5 import open_hdf5, text
from vsbench.errors import UserError, blame
from vsbench.files import check_output, digest, file_digest, natural, replacing
from vsbench.tensors import read_tensors, write_tensors
from vsbench.video.decode import Clip
from vsbench.video.embed import Backbone
from vsbench.video.matching import Annotated
from vsbench.video.segmenting import shot_count, video_of

SUFFIXES = (
    ".mp4",
    ".mkv",
    ".webm",
    ".mov",
    ".avi",
    ".m4v",
    ".mpg",
    ".mpeg",
    ".ts",
    ".mts",
    ".wmv",
    ".flv",
    ".ogv",
)


def video_files(paths: Sequence[Path]) -> list[Path]:
    files: list[Path] = []
    for path in paths:
        inside = [each for each in path.rglob("[!.]*") if each.suffix.lower() in SUFFIXES]
        if path.is_dir() and not inside:
            raise UserError(f"{path} holds no video files.")
        files += sorted(inside, key=lambda each: natural(str(each))) or [path]
    return list({file.resolve(): file for file in files}.values())


def _finished(out: Path, backbone: str, like: Annotated | None) -> dict[str, str]:
    """The group that an earlier run made from each source."""
    if not out.exists():
        return {}
    with open_hdf5(out) as file:
        made = tuple(text(file.attrs.get(name, "")) for name in ("backbone", "like"))
        if made != (backbone, like.digest if like else "") or not all(
            "source" in g.attrs for g in file.values()
        ):
            raise UserError(
                f"{out} exists, and wasn't extracted with this backbone and --like. Choose another --out."
            )
        return {text(group.attrs["source"]): name for name, group in file.items()}


def _arrays(clip: Clip, backbone: Backbone, count: int | None) -> Weights:
    video = video_of(clip, clip.picks(), backbone, count)
    return {
        "features": video.features,
        "picks": video.picks,
        "n_frames": np.array(video.n_frames),
        "n_steps": np.array(video.steps),
        "change_points": video.shots,
        "n_frame_per_seg": np.diff(video.shots)[:, 0] + 1,
    }


def extract(
    paths: Sequence[Path],
    out: Path,
    backbone_name: str,
    like_path: Path | None,
    shots: str,
    context: Context,
    say: Callable[[str], None],
) -> int:
    """Returns how many videos are left out."""
    files, count, name = video_files(paths), shot_count(shots), backbone_name.removeprefix("timm/")
    check_output(out, like_path, *files)
    like = Annotated(like_path) if like_path else None
    finished, parts = _finished(out, name, like), out.with_name(f"{out.name}.parts")
    backbone = cache(lambda: Backbone(name, context))
    fresh, failed = {}, 0
    for number, file in enumerate(files, 1):
        say(f"{number}/{len(files)} {file}")
        readable = file.is_file() and os.access(file, os.R_OK)
        source = digest([readable and file_digest(file), name, like.digest if like else shots])
        if source in finished or source in fresh:
            continue
        if not (part := parts / f"{source}.safetensors").exists():
            network = backbone()
            try:
                clip = Clip.open(file)
                group, picks = like.match(clip) if like else ("", None)
                arrays = (
                    _arrays(clip, network, count(clip.duration))
                    if picks is None
                    else {"features": network.embed_clip(clip, picks)}
                )
            except UserError as error:
                say(f"Left out: {error}")
                failed += 1
                continue
            about = {"group": group, "name": file.stem, "path": str(file.resolve())}
            write_tensors(part, {**arrays, "fps": np.array(clip.n_frames / clip.duration)}, about)
        fresh[source] = part

    names = _assemble(out, fresh, name, like) if fresh else list(finished.values())
    for part in fresh.values():
        part.unlink()
    with suppress(OSError):  # it may hold the work of an interrupted run on other videos
        parts.rmdir()
    if like and (absent := [group for group in like.videos if group not in names]):
        say(f"{out} still lacks {', '.join(absent)}. Run this again with their videos.")
        failed = max(failed, len(absent))
    if not names:
        raise UserError("None of the videos could be used, so nothing was written.")
    say(f"{out} holds {len(names)} videos.")
    return failed


def _assemble(out: Path, fresh: dict[str, Path], backbone: str, like: Annotated | None) -> list[str]:
    """Write what `out` held and the fresh videos. One whose file has changed replaces its older self."""
    with blame(f"Can't write {out}", OSError), replacing(out) as temporary:
        if out.exists():
            shutil.copyfile(out, temporary)
        with h5py.File(temporary, "a") as file:
            file.attrs.update({"backbone": backbone} | ({"like": like.digest} if like else {}))
            known = {text(group.attrs["path"]): name for name, group in file.items()}
            for source, part in fresh.items():
                arrays, about = read_tensors(part)
                unused = next(each for n in count_from(len(file) + 1) if (each := f"video_{n}") not in file)
                name = about["group"] or known.get(digest(about["path"]), unused)
                if not like and {"user_summary", "user_scores"} & set(file.get(name, ())):
                    raise UserError(f"Replacing {name} of {out} would lose its labels. Choose another --out.")
                file.pop(name, None)
                group = file.create_group(name)
                if like:
                    like.copy_labels(name, group)
                for key, value in {**arrays, "video_name": about["name"]}.items():
                    if key not in group:
                        group[key] = value
                group.attrs.update(source=source, path=digest(about["path"]))
            return list(file)
