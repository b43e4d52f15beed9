"""Gives clips the streams and the raw inputs that a method declares."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from vsbench import NO_FEATURES, Dataset, Stream, UserError, Video
from vsbench.io.errors import require_extra
from vsbench.io.files import digest
from vsbench.summarization.datasets.captions import captions_in
from vsbench_qvhighlights.clips import SLACK, without_features
from vsbench_qvhighlights.features import FeatureFolder
from vsbench_qvhighlights.labels import Query, first_queries, read_queries
from vsbench_qvhighlights.layout import STEP_SECONDS, TEST_FILE, TRAINING_FILE


def _used(dataset: Dataset, folder: Path) -> tuple[dict[str, str], dict[str, Query]]:
    """The `vid` of each item that the fold uses, and the queries that the items have."""
    (fold,) = dataset.folds
    tests = read_queries(folder / TEST_FILE) if (folder / TEST_FILE).is_file() else {}
    queries = {each.vid: each for each in reversed(tests.values())} | tests
    queries |= first_queries(folder / TRAINING_FILE) if fold.train else {}
    keys = (*fold.train, *fold.validation, *fold.test)
    return {key: queries[key].vid if key in queries else key for key in keys}, queries


def _check_steps(source: Path, vid: str, count: int, video: Video) -> None:
    if not count:
        raise UserError(f"{source} has nothing for {vid}.")
    if abs(count - video.steps) > SLACK:
        raise UserError(f"{source} has {count} steps for {vid}, which has {video.steps}.")


def add_streams(dataset: Dataset, folder: Path, files: Mapping[str, Path]) -> Dataset:
    clips, streams, backbones = _used(dataset, folder)[0], {}, {}
    arrays: dict[str, dict[str, Any]] = {key: {} for key in clips}
    for name, path in files.items():
        found = FeatureFolder.read(path)
        for key, vid in clips.items():
            _check_steps(
                path, vid, found.files[vid].shape[0] if vid in found.files else 0, dataset.items[key]
            )
            arrays[key][name] = found.files[vid].features(dataset.items[key].steps)
        checksum = digest({key: each[name] for key, each in arrays.items()})
        streams[name], backbones[name] = Stream(found.title, found.dim, checksum), found.backbone
    items = {key: dataset.items[key].with_streams(arrays[key], backbones) for key in clips}
    return replace(dataset, items=items, streams=streams)


def add_inputs(dataset: Dataset, folder: Path, files: Mapping[str, Path | None]) -> Dataset:
    clips, queries = _used(dataset, folder)
    items: dict[str, Video] = {key: dataset.items[key] for key in clips}
    found: dict[str, dict[str, Any]] = {}
    if "query" in files:  # an unlabelled training clip has none
        found["query"] = {key: queries[key].query if key in queries else "" for key in clips}
    if path := files.get("captions"):
        texts, found["captions"] = captions_in(path), {}
        for key, vid in clips.items():
            _check_steps(path, vid, len(own := texts.get(vid, ())), items[key])
            if dataset.features == NO_FEATURES:  # as long as it would be with features from these captions
                items[key] = without_features(len(own), folder)
            found["captions"][key] = (own + own[-1:] * SLACK)[: items[key].steps]
    if path := files.get("frames"):
        found["frames"] = _frames(path, clips, items)
    return replace(
        dataset,
        items={
            key: items[key].with_inputs(**{name: each[key] for name, each in found.items()}) for key in clips
        },
        inputs={
            name: digest({k: getattr(v, "checksum", v) for k, v in each.items()})
            for name, each in found.items()
        },
    )


def _frames(folder: Path, clips: Mapping[str, str], items: Mapping[str, Video]) -> dict[str, Any]:
    """The picture in the middle of each step, from the released VID.mp4."""
    require_extra("video")
    from vsbench.media.frames import frames_at

    if absent := [vid for vid in clips.values() if not (folder / f"{vid}.mp4").is_file()]:
        raise UserError(f"{folder} lacks {absent[0]}.mp4.")
    middles = {key: (np.arange(items[key].steps) + 0.5) * STEP_SECONDS for key in clips}
    return {
        key: frames_at(folder / f"{vid}.mp4", middles[key], SLACK * STEP_SECONDS)
        for key, vid in clips.items()
    }
