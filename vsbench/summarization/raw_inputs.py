"""Gives videos the raw inputs that a method declares: captions, frames and the query."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from vsbench.api.protocol import Protocol
from vsbench.api.task import Dataset
from vsbench.io.errors import UserError, require_extra
from vsbench.io.files import digest
from vsbench.summarization.datasets.captions import read_captions
from vsbench.summarization.datasets.queries import read_queries
from vsbench.summarization.inputs import used_videos


def add_inputs(
    dataset: Dataset, protocol: Protocol | None, path: Path, files: Mapping[str, Path | None]
) -> Dataset:
    """Only the videos that some fold uses need them, and only they are kept."""
    source, keys, foreign = used_videos(dataset, protocol, path)
    if foreign:
        raise UserError(f"The {' and '.join(files)} can't cover the training videos of {foreign}.")
    found: dict[str, Mapping[str, Any]] = {}
    if "query" in files:
        found["query"] = read_queries(source, keys)
    if file := files.get("captions"):
        found["captions"] = read_captions(file, source, keys, protocol.numbering if protocol else None)
    if folder := files.get("frames"):
        require_extra("video")
        from vsbench.media.matching import frames_in

        found["frames"] = frames_in(folder, source, keys)
    videos = {
        key: dataset.items[key].with_inputs(**{name: each[key] for name, each in found.items()})
        for key in keys
    }
    hashes = {
        name: digest({key: getattr(value, "checksum", value) for key, value in each.items()})
        for name, each in found.items()
    }
    return replace(dataset, items=videos, inputs=hashes)
