"""`vsbench data extract`: turn video files into a dataset in the field's HDF5 layout.

Each video's arrays go into a file of their own first, so an interrupted run loses at most one video's work.
"""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from vsbench.api.context import Context
from vsbench.api.video import Video
from vsbench.core.models import backbone_name
from vsbench.fitting.monitor import Monitor, TextMonitor
from vsbench.io.arrays import Weights
from vsbench.io.errors import UserError, require_extra
from vsbench.io.files import Location, as_list, digest, file_digest, natural_key
from vsbench.io.outputs import check_output
from vsbench.io.tensor_files import write_tensors
from vsbench.media import DEFAULT_BACKBONE
from vsbench.summarization.datasets.identity import VIDEO_SUFFIXES
from vsbench.summarization.inputs import open_videos
from vsbench.workflows.extract_captions import extract_captions


def video_files(paths: Sequence[Path], say: Callable[[str], None]) -> list[Path]:
    files: list[Path] = []
    for path in paths:
        everything = [each for each in path.rglob("[!.]*") if not each.is_dir()]
        inside = [each for each in everything if each.suffix.lower() in VIDEO_SUFFIXES]
        if others := {each.suffix.lower() or each.name for each in everything} - set(VIDEO_SUFFIXES):
            say(f"Skipping files in {path} that aren't named like videos: {', '.join(sorted(others)[:12])}")
        if path.is_dir() and not inside:
            raise UserError(f"{path} holds no video files.")
        files += sorted(inside, key=lambda each: natural_key(str(each))) or [path]
    return list({file.resolve(): file for file in files}.values())


def _arrays(video: Video) -> Weights:
    return {
        "features": video.features,
        "picks": video.picks,
        "n_frames": np.array(video.n_frames),
        "n_steps": np.array(video.steps),
        "change_points": video.shots,
        "n_frame_per_seg": video.shot_lengths,
    }


def extract(
    videos: Location | Sequence[Location] = (),
    out: Location = "",
    *,
    captions: Location | None = None,
    backbone: str | None = None,
    like: Location | None = None,
    shots: str | int = "auto",
    device: str = "auto",
    precision: str = "auto",
    monitor: Monitor | None = None,
) -> int:
    """Make a dataset from video files or folders, or from captions. Returns how many videos are left out."""
    if bool(videos) == bool(captions) or not out:
        raise UserError("Give --out, and either video files or --captions.")
    if captions:
        extract_captions(captions, like, out, backbone, device, precision, monitor or TextMonitor())
        return 0
    require_extra("video")
    from vsbench.media.dataset_writer import assemble, finished_videos, path_hash
    from vsbench.media.decode import Clip
    from vsbench.media.embed import Backbone
    from vsbench.media.matching import AnnotatedDataset
    from vsbench.media.preprocess import checked_picks, shot_count, video_of

    out, shots, monitor = Path(out).expanduser(), str(shots), monitor or TextMonitor()
    context, say = Context(0, device, precision, progress=monitor.of("extract")), monitor.say
    files = video_files([Path(each).expanduser() for each in as_list(videos)], say)
    count, name, like_path = (
        shot_count(shots),
        backbone_name(backbone or DEFAULT_BACKBONE),
        Path(like) if like else None,
    )
    check_output(out, "features from videos", like_path, *files)
    annotated = AnnotatedDataset(open_videos(like_path)) if like_path else None
    finished, parts = finished_videos(out, name, annotated), out.with_name(f"{out.name}.parts")
    load_backbone = cache(lambda: Backbone(name, context))
    found: dict[str, Path] = {}
    fresh, failed, changed = {}, 0, False
    for number, file in enumerate(files, 1):
        say(f"{number}/{len(files)} {file}")
        readable = file.is_file() and os.access(file, os.R_OK)
        # The two rules differ only for short clips, so a video that has either is not redone.
        rule = annotated.digest if annotated else shots.replace("auto", "rate")
        source = digest([readable and file_digest(file), name, rule])
        if (earlier := finished.get(source)) and earlier.path == path_hash(file):
            found[source] = file
            continue
        if source in found:
            say(f"Skipped: it is a copy of {found[source]}.")
            continue
        if not earlier:
            load_backbone()  # if this fails, it is no fault of the video's
        try:
            clip = Clip.open(file, context.progress)
            group, picks = annotated.match(clip) if annotated else ("", checked_picks(clip))
            if not earlier or group not in ("", earlier.group):
                if not (part := parts / f"{digest([source, group])}.safetensors").exists():
                    arrays: Weights = {"features": load_backbone().embed_clip(clip, picks)}
                    if not annotated:
                        arrays = _arrays(video_of(clip, picks, arrays["features"], count(clip.duration)))
                    fps = np.array(clip.n_frames / clip.duration)
                    write_tensors(part, {**arrays, "fps": fps}, {"group": group})
                fresh[source] = part
            found[source], changed = file, True
        except UserError as error:
            say(f"Left out: {error}")
            failed += 1

    names = [each.group for each in finished.values()]
    if changed:
        names = assemble(out, found, fresh, name, annotated)
    for part in fresh.values():
        part.unlink()
    with suppress(OSError):  # it may hold the work of an interrupted run on other videos
        parts.rmdir()
    if annotated and (absent := [group for group in annotated.videos if group not in names]):
        say(f"{out} still lacks {', '.join(absent)}. Run this again with their videos.")
        failed = max(failed, len(absent))
    if not names:
        raise UserError("None of the videos could be used, so nothing was written.")
    say(f"{out} holds {len(names)} videos.")
    return failed
