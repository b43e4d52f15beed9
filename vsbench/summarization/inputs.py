"""Builds what summarizers receive. Nothing here reads a label."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from vsbench.api import Dataset, Fold, Video
from vsbench.api.protocol import Protocol
from vsbench.io.arrays import is_copy
from vsbench.io.errors import UserError, user_errors
from vsbench.io.files import file_digest
from vsbench.summarization.datasets.catalog import CATALOG
from vsbench.summarization.datasets.features import VideoFile, raise_problems, read_videos
from vsbench.summarization.datasets.folds import borrowed, resolve_folds
from vsbench.summarization.datasets.identity import Evidence
from vsbench.summarization.datasets.locate import borrowed_files, dataset_file


def open_videos(path: Path, dataset: str = "") -> VideoFile:
    source = read_videos(path, dataset)
    raise_problems(path, source.problems)
    return source


def folds_of(protocol: Protocol, source: VideoFile) -> list[Fold]:
    folds = resolve_folds(protocol, source.index, source.path)
    tested = {key for fold in folds for key in fold.test}
    for key, fields in source.lacks.items():
        if key in tested:
            raise UserError(
                f"{source.path}: {key} is a test video, and lacks `{'`, `'.join(fields)}`.\n"
                "Add that, or only train on such videos: with `vsbench train`, or a protocol's `train_files`."
            )
    return folds


def load(protocol: Protocol, path: Path) -> Dataset:
    """The dataset's videos and folds, with any training videos that come from other files."""
    source = open_videos(path, protocol.dataset)
    folds, items = folds_of(protocol, source), dict(source.videos)
    for number, name in enumerate(protocol.train_files):
        more = open_videos(Path(name))
        _check_training_file(source, more, more.videos, "Take that file out of `train_files`.")
        extra = {f"{number}/{key}": video for key, video in more.videos.items()}
        items |= extra
        for fold in folds:
            fold.train.extend(extra)
    wanted = borrowed(protocol)
    for origin, file in borrowed_files(wanted, path).items():
        more = open_videos(file)
        with user_errors(protocol.splits or protocol.name, UserError):
            keys = more.index.resolve(dict.fromkeys(wanted[origin], Evidence()))
            if absent := [alias for alias in wanted[origin] if alias not in keys]:
                raise UserError(f"It trains on {absent[0]}, which {file} lacks.")
        _check_training_file(source, more, keys.values(), "Take it out of the split.")
        items |= {f"{origin}/{key}": more.videos[key] for key in keys.values()}
        assert not isinstance(protocol.folds, int)
        for fold, split in zip(folds, protocol.folds, strict=True):
            used = {keys.get(str(alias)) for alias in split.train or ()}
            fold.train.extend(f"{origin}/{key}" for key in more.videos if key in used)
    for number, fold in enumerate(folds):
        if not fold.train:
            raise UserError(
                f"Fold {number} of {protocol.splits or protocol.name} leaves no video to train on. "
                "Test fewer, or add `train_files`."
            )
    return _dataset(source, items, folds)


def _check_training_file(source: VideoFile, more: VideoFile, keys: Iterable[str], remedy: str) -> None:
    """Refuse other features than the dataset's, and any video that the dataset holds itself."""
    if more.dim != source.dim or len({more.backbone, source.backbone} - {None}) > 1:
        raise UserError(
            f"{more.path} has {_features(more)} features, and {source.path.name} has {_features(source)}."
        )
    standard = {(source.index.dataset, name): key for key, name in source.index.standard.items()}
    by_steps = defaultdict(list)
    for key, video in source.videos.items():
        for steps in range(video.steps - 1, video.steps + 2):
            by_steps[steps].append(key)
    for key in keys:
        video = more.videos[key]
        as_long = by_steps[video.steps]
        copies = (own for own in as_long if is_copy(video.features, source.videos[own].features))
        if twin := standard.get((more.index.dataset, more.index.standard.get(key, ""))) or next(copies, None):
            raise UserError(
                f"{more.index.groups[key]} of {more.path} is {twin} of {source.path.name}. {remedy}"
            )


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
