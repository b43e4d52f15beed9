"""Reads one caption for each step of a dataset's videos, from a JSON file or a folder of JSONL files."""

import json
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel

from vsbench.io.errors import UserError, user_errors
from vsbench.io.files import read_text, without_repeats
from vsbench.io.json_lines import read_json_lines
from vsbench.summarization.datasets.features import Videos
from vsbench.summarization.datasets.identity import Evidence


def _from_file(path: Path) -> dict[str, list[str]]:
    with user_errors(f"{path} can't be parsed", ValueError, RecursionError):
        entries = json.loads(read_text(path), object_pairs_hook=without_repeats)
    if not isinstance(entries, dict):
        raise UserError(f'{path} must map each video to its captions, as in {{"video_1": ["a dog", ...]}}.')
    for alias, captions in entries.items():
        if not (isinstance(captions, list) and all(isinstance(each, str) for each in captions)):
            raise UserError(f"{path}: {alias} must be a list of texts, with one for each step.")
    return entries


class _Line(BaseModel):
    description: str
    moment: int | None = None
    """Its step. Without one, the lines are in order."""


def _from_lines(path: Path) -> list[str]:
    by_step: dict[int, str] = {}
    for caption in read_json_lines(path, _Line):
        if (step := len(by_step) if caption.moment is None else caption.moment) in by_step:
            raise UserError(f"{path} has moment {step} twice.")
        by_step[step] = caption.description
    if absent := set(range(len(by_step))) - by_step.keys():
        raise UserError(f"{path} has no caption for moment {min(absent)}.")
    return [by_step[step] for step in range(len(by_step))]


def captions_in(path: Path) -> dict[str, tuple[str, ...]]:
    """Each video's captions under the name that they have there, with white space made single spaces."""
    if path.is_dir():
        files = sorted(path.glob("[!.]*.jsonl", case_sensitive=False))
        entries = {each.stem: _from_lines(each) for each in files}
    else:
        entries = _from_file(path)
    return {name: tuple(" ".join(text.split()) for text in texts) for name, texts in entries.items()}


def read_captions(
    path: Path, source: Videos, keys: Iterable[str], numbering: str | None = None
) -> dict[str, tuple[str, ...]]:
    """The captions of these videos of `source`."""
    entries = captions_in(path)
    with user_errors(f"{path} doesn't fit {source.path.name}", UserError):
        aliases = {alias: Evidence(steps=len(each)) for alias, each in entries.items()}
        found, captions = source.index.match_steps(aliases, numbering), {}
        for key in keys:
            if key not in found:
                raise UserError(f"It has no captions for {key}.")
            if (count := len(entries[found[key]])) != (steps := source.videos[key].steps):
                raise UserError(f"It has {count} captions for {found[key]}, which has {steps} steps.")
            captions[key] = entries[found[key]]
    return captions
