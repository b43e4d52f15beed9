"""Builds what summarizers receive. Nothing here reads a label."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from vsbench.api.protocol import Protocol
from vsbench.api.task import Dataset, Fold
from vsbench.io.arrays import is_copy
from vsbench.io.errors import UserError, user_errors
from vsbench.io.files import file_digest
from vsbench.summarization.datasets.catalog import CATALOG
from vsbench.summarization.datasets.features import VideoFile, raise_problems, read_videos
from vsbench.summarization.datasets.folds import borrowed, resolve_folds
from vsbench.summarization.datasets.identity import Evidence
from vsbench.summarization.datasets.locate import borrowed_files, dataset_file
from vsbench.summarization.datasets.scan import MOST_HELD
from vsbench.summarization.datasets.streams import read_stream

Sources = dict[str, tuple[VideoFile, str]]
"""For each of a dataset's keys, the file that holds the video, and its key there."""


def open_videos(path: Path, dataset: str = "") -> VideoFile:
    source = read_videos(path, dataset)
    raise_problems(path, source.problems)
    return source


def folds_of(protocol: Protocol, source: VideoFile) -> list[Fold]:
    folds = resolve_folds(protocol, source.index, source.path)
    tested = {key for fold in folds for key in fold.test}
    require_labels(source, tested, "test")
    return folds


def require_labels(source: VideoFile, keys: Container[str], part: str) -> None:
    for key, fields in source.lacks.items():
        if key in keys:
            raise UserError(
                f"{source.path}: {key} is a {part} video, and lacks `{'`, `'.join(fields)}`.\n"
                "Add that, or only train on such videos: with `vsbench train`, or a protocol's `train_files`."
            )


def load(protocol: Protocol, path: Path) -> Dataset:
    dataset = _dataset(*sources_of(protocol, path))
    if missing := [str(each) for each, file in borrowed_files(borrowed(protocol), path).items() if not file]:
        why = f"The split also trains on {', '.join(missing)}.\nPut those files beside {path}."
        return replace(dataset, incomplete=why)
    return dataset


def training_set(path: Path) -> Dataset:
    return _dataset(*sources_of(None, path))


def sources_of(protocol: Protocol | None, path: Path) -> tuple[VideoFile, Sources, list[Fold]]:
    """The dataset's file, all its videos and its folds. With no protocol, one fold trains on every video."""
    source = open_videos(path, protocol.dataset) if protocol else open_videos(dataset_file("", path))
    items = {key: (source, key) for key in source.videos}
    if not protocol:
        return source, items, [Fold(list(items), [])]
    folds = folds_of(protocol, source)
    for number, name in enumerate(protocol.train_files):
        more = open_videos(Path(name))
        _check_training_file(source, more, more.videos, "Take that file out of `train_files`.")
        extra = {f"{number}/{key}": (more, key) for key in more.videos}
        items |= extra
        for fold in folds:
            fold.train.extend(extra)
    wanted = borrowed(protocol)
    for origin, file in borrowed_files(wanted, path).items():
        if not file:  # `load` says so, and only `run` minds
            return source, {key: (source, key) for key in source.videos}, folds_of(protocol, source)
        more = open_videos(file)
        with user_errors(protocol.splits or protocol.name, UserError):
            keys = more.index.resolve(dict.fromkeys(wanted[origin], Evidence()))
            if absent := [alias for alias in wanted[origin] if alias not in keys]:
                raise UserError(f"It trains on {absent[0]}, which {file} lacks.")
        _check_training_file(source, more, keys.values(), "Take it out of the split.")
        items |= {f"{origin}/{key}": (more, key) for key in keys.values()}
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
    return source, items, folds


def used_videos(
    dataset: Dataset, protocol: Protocol | None, path: Path
) -> tuple[VideoFile, list[str], Path | None]:
    """The dataset's file, the videos that some fold uses, and another file that holds some of those."""
    source, items, _ = sources_of(protocol, path)
    used = {key for fold in dataset.folds for key in (*fold.train, *fold.validation, *fold.test)}
    keys = [key for key in items if key in used]
    return source, keys, next((items[key][0].path for key in keys if items[key][0] is not source), None)


def add_streams(
    dataset: Dataset, protocol: Protocol | None, path: Path, files: Mapping[str, Path]
) -> Dataset:
    """Only the videos that some fold uses need the streams, and only they are kept."""
    (source, keys, foreign), arrays, streams, backbones = used_videos(dataset, protocol, path), {}, {}, {}
    for name, file in files.items():
        with user_errors(f"The stream '{name}' ({file}) doesn't fit", UserError):
            if foreign:
                raise UserError(f"It can't cover the training videos of {foreign}.")
            arrays[name], streams[name], backbones[name] = read_stream(
                file, source, keys, protocol.numbering if protocol else None
            )
    videos = {
        key: dataset.items[key].with_streams({name: arrays[name][key] for name in files}, backbones)
        for key in keys
    }
    return replace(dataset, items=videos, streams=streams)


def _check_training_file(source: VideoFile, more: VideoFile, keys: Iterable[str], remedy: str) -> None:
    """Refuse other features than the dataset's, and any video that the dataset holds itself."""
    if more.dim != source.dim or len({more.backbone, source.backbone} - {None}) > 1:
        raise UserError(
            f"{more.path} has {more.features} features, and {source.path.name} has {source.features}."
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


def _dataset(source: VideoFile, items: Sources, folds: list[Fold]) -> Dataset:
    standard = {each.downloads[0].sha256 for each in CATALOG.values()}
    small = source.path.is_file() and source.path.stat().st_size <= MOST_HELD
    if small and not source.backbone and source.dim == 1024 and file_digest(source.path) in standard:
        source = replace(source, backbone="googlenet-pool5")
    videos = {key: file.videos[own] for key, (file, own) in items.items()}
    about = source.features, source.backbone, source.synthetic
    return Dataset(videos, folds, *about, copies=source.copies, incomplete=source.no_features)
