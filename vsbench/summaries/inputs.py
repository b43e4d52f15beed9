"""Builds what summarizers receive. Nothing here reads a label."""

from dataclasses import replace
from pathlib import Path

from vsbench.api import Video
from vsbench.data.catalog import CATALOG
from vsbench.data.locate import dataset_file
from vsbench.data.splits import resolve_folds
from vsbench.data.videos import VideoFile, read_videos, refuse
from vsbench.errors import UserError
from vsbench.files import file_digest
from vsbench.protocol import Protocol
from vsbench.task import Dataset, Fold


def open_videos(path: Path, dataset: str = "") -> VideoFile:
    source = read_videos(path)
    if dataset in CATALOG and len(source.groups) != len(CATALOG[dataset].frames):
        wanted = CATALOG[dataset]
        lengths = {video.n_frames for video in source.videos.values()}
        for other in CATALOG.values():
            if lengths == set(other.frames):
                raise UserError(f"{path} is {other.title}'s file, and this protocol is for {wanted.title}.")
        raise UserError(
            f"{path} holds {len(source.groups)} videos, and {wanted.title} has {len(wanted.frames)}."
        )
    refuse(path, source.problems)
    return source


def folds_of(protocol: Protocol, source: VideoFile, extra: list[str]) -> list[Fold]:
    folds = resolve_folds(protocol, list(source.videos), extra)
    tested = {key for fold in folds for key in fold.test}
    for key, fields in source.lacks.items():
        if key in tested:
            raise UserError(
                f"{source.path}: {key} is a test video, and lacks `{'`, `'.join(fields)}`.\n"
                "Add that, or only train on such videos: with `vsbench train`, or a protocol's `train_files`."
            )
    return folds


def load(protocol: Protocol, path: Path) -> Dataset:
    source = open_videos(path, protocol.dataset)
    own = (
        {video.features.tobytes(): key for key, video in source.videos.items()}
        if protocol.train_files
        else {}
    )
    extra = {}
    for number, name in enumerate(protocol.train_files):
        more = open_videos(Path(name))
        if more.dim != source.dim or len({more.backbone, source.backbone} - {None}) > 1:
            raise UserError(
                f"{name} has {_features(more)} features, and {path.name} has {_features(source)}."
            )
        for key, video in more.videos.items():
            if twin := own.get(video.features.tobytes()):
                raise UserError(
                    f"{key} of {name} is {twin} of {path.name}. Take that file out of `train_files`."
                )
            extra[f"{number}/{key}"] = video
    return _dataset(source, source.videos | extra, folds_of(protocol, source, list(extra)))


def training_set(path: Path) -> Dataset:
    source = open_videos(dataset_file("", path))
    return _dataset(source, source.videos, [Fold(list(source.videos), [])])


def _dataset(source: VideoFile, items: dict[str, Video], folds: list[Fold]) -> Dataset:
    standard = {each.downloads[0].sha256 for each in CATALOG.values()}
    if not source.backbone and source.dim == 1024 and file_digest(source.path) in standard:
        source = replace(source, backbone="googlenet-pool5")
    return Dataset(items, folds, _features(source), source.backbone, source.synthetic)


def _features(source: VideoFile) -> str:
    return f"{source.backbone or source.path.stem} ({source.dim}-d)"
