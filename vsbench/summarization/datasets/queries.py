"""Finds each video's query: what its summary is meant to be about."""

from collections.abc import Iterable

from vsbench.io.errors import UserError
from vsbench.summarization.datasets.catalog import CATALOG
from vsbench.summarization.datasets.features import VideoFile
from vsbench.summarization.datasets.fields import texts_of
from vsbench.summarization.datasets.readers import open_groups


def read_queries(source: VideoFile, keys: Iterable[str]) -> dict[str, str]:
    """A video's own `query`, or else its title in a standard dataset, or else its own `title`."""
    index, found = source.index, {}
    with open_groups(source.path) as groups:
        for key in keys:
            group, standard = groups[index.groups[key]], []
            if index.standard:
                video = CATALOG[index.dataset].videos[index.standard[key]]
                standard = [video.title or video.name.replace("_", " ")]
            texts = [*texts_of(group, group, ["query"]), *standard, *texts_of(group, group, ["title"])]
            if not texts:
                raise UserError(
                    f"{source.path}: {index.groups[key]} has no query. Give it a `query` or a `title`."
                )
            found[key] = texts[0]
    return found
