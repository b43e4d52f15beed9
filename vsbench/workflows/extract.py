"""`vsbench data extract`: turn video files into a dataset in the field's HDF5 layout.

Each video's arrays go into a file of their own first, so an interrupted run loses at most one video's work.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from vsbench.api import Context, Video, Weights
from vsbench.io.errors import UserError, require_extra
from vsbench.io.files import Location, as_list, check_output, digest, file_digest, natural_key
from vsbench.io.tensor_files import write_tensors
from vsbench.jobs.monitor import Monitor, TextMonitor
from vsbench.media import DEFAULT_BACKBONE, backbone_name
from vsbench.summarization.datasets.identity import VIDEO_SUFFIXES


def video_files(paths: Sequence[Path]) -> list[Path]:
    files: list[Path] = []
    for path in paths:
        inside = [each for each in path.rglob("[!.]*") if each.suffix.lower() in VIDEO_SUFFIXES]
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
    videos: Location | Sequence[Location],
    out: Location,
    *,
    backbone: str = DEFAULT_BACKBONE,
    like: Location | None = None,
    shots: str | int = "rate",
    device: str = "auto",
    precision: str = "auto",
    monitor: Monitor | None = None,
) -> int:
    """Make a dataset from video files or folders of them. Returns how many videos are left out."""
    require_extra("video")
    from vsbench.media.dataset_writer import assemble, finished_groups
    from vsbench.media.decode import Clip
    from vsbench.media.embed import Backbone
    from vsbench.media.matching import AnnotatedDataset
    from vsbench.media.preprocess import shot_count, video_of

    out, shots, monitor = Path(out).expanduser(), str(shots), monitor or TextMonitor()
    context, say = Context(0, device, precision, progress=monitor.of("extract")), monitor.say
    files = video_files([Path(each).expanduser() for each in as_list(videos)])
    count, name, like_path = shot_count(shots), backbone_name(backbone), Path(like) if like else None
    check_output(out, like_path, *files)
    annotated = AnnotatedDataset(like_path) if like_path else None
    finished, parts = finished_groups(out, name, annotated), out.with_name(f"{out.name}.parts")
    load_backbone = cache(lambda: Backbone(name, context))
    fresh, failed = {}, 0
    for number, file in enumerate(files, 1):
        say(f"{number}/{len(files)} {file}")
        readable = file.is_file() and os.access(file, os.R_OK)
        source = digest([readable and file_digest(file), name, annotated.digest if annotated else shots])
        if source in finished or source in fresh:
            continue
        if not (part := parts / f"{source}.safetensors").exists():
            network = load_backbone()
            try:
                clip = Clip.open(file)
                group, picks = annotated.match(clip) if annotated else ("", None)
                if picks is None:
                    arrays = _arrays(video_of(clip, clip.picks(), network, count(clip.duration)))
                else:
                    arrays = {"features": network.embed_clip(clip, picks)}
            except UserError as error:
                say(f"Left out: {error}")
                failed += 1
                continue
            about = {"group": group, "name": file.stem, "path": str(file.resolve())}
            write_tensors(part, {**arrays, "fps": np.array(clip.n_frames / clip.duration)}, about)
        fresh[source] = part

    names = assemble(out, fresh, name, annotated) if fresh else list(finished.values())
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
