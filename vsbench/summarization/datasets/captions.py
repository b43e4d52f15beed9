"""Reads a JSON file that has one caption for each step of a dataset's videos."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from vsbench.io.errors import UserError, user_errors
from vsbench.io.files import read_text
from vsbench.summarization.datasets.features import VideoFile
from vsbench.summarization.datasets.identity import Evidence


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if twice := [name for name, count in Counter(name for name, _ in pairs).items() if count > 1]:
        raise ValueError(f"{twice[0]} is there twice")
    return dict(pairs)


def read_captions(path: Path, source: VideoFile) -> dict[str, list[str]]:
    """The captions of each video of `source` by its key, with runs of white space made single spaces."""
    with user_errors(f"{path} can't be parsed", ValueError, RecursionError):
        entries = json.loads(read_text(path), object_pairs_hook=_without_repeats)
    if not isinstance(entries, dict):
        raise UserError(f'{path} must map each video to its captions, as in {{"video_1": ["a dog", ...]}}.')
    for alias, captions in entries.items():
        if not (isinstance(captions, list) and all(isinstance(each, str) for each in captions)):
            raise UserError(f"{path}: {alias} must be a list of texts, with one for each step.")
    with user_errors(f"{path} doesn't fit {source.path.name}", UserError):
        found = source.index.match_steps(
            {alias: Evidence(steps=len(each)) for alias, each in entries.items()}
        )
        for key, video in source.videos.items():
            if key not in found:
                raise UserError(f"It has no captions for {key}.")
            if (count := len(entries[found[key]])) != video.steps:
                raise UserError(f"It has {count} captions for {found[key]}, which has {video.steps} steps.")
    return {key: [" ".join(each.split()) for each in entries[found[key]]] for key in source.videos}
