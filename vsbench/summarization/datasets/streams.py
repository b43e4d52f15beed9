"""Reads a stream: a file in the dataset's layout, whose `features` are a further view of the same steps."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from vsbench.api.task import Stream
from vsbench.io.arrays import Array, LazyArray
from vsbench.io.errors import UserError
from vsbench.io.files import digest
from vsbench.summarization.datasets.features import Videos, raise_problems, read_videos


def read_stream(
    path: Path, source: Videos, keys: Iterable[str], numbering: str | None
) -> tuple[dict[str, Array | LazyArray], Stream, str | None]:
    """The (steps, dim) array for each of these videos, and the stream's description and backbone."""
    stream = read_videos(path, stream=True)
    raise_problems(path, stream.problems)
    aliases = {
        alias: replace(each, steps=stream.videos[alias].steps) for alias, each in stream.index.videos.items()
    }
    found, arrays = source.index.match_steps(aliases, numbering), {}
    for key in keys:
        if key not in found:
            raise UserError(f"It lacks {key} of {source.path.name}.")
        ours, theirs = source.videos[key], stream.videos[found[key]]
        if theirs.steps != ours.steps:
            raise UserError(
                f"It has {theirs.steps} steps for {key}, and {source.path.name} has {ours.steps}."
            )
        if "picks" not in stream.lacks.get(found[key], ()) and not np.array_equal(theirs.picks, ours.picks):
            raise UserError(f"Its `picks` for {key} are other frames than those of {source.path.name}.")
        arrays[key] = vars(theirs)["features"]
    return arrays, Stream(stream.features, stream.dim, digest(arrays)), stream.backbone
