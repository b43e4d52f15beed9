"""Passes frames through FFmpeg's filters."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

import av
from av.filter import Graph


def filtered[Frame: (av.VideoFrame, av.AudioFrame)](
    frames: Iterable[Frame], chain_for: Callable[[Frame], Sequence[str]]
) -> Iterator[Frame]:
    """`chain_for` gives a frame's filters, as FFmpeg writes them, starting with the buffer that describes it.

    A stream may change its size or format midway. A new chain is built whenever the description changes.
    """
    chain: Sequence[str]
    for chain, alike in groupby(frames, chain_for):
        graph = Graph()
        graph.threads = 1
        sink = "abuffersink" if chain[0].startswith("abuffer") else "buffersink"
        graph.link_nodes(*(graph.add(*each.split("=", 1)) for each in (*chain, sink))).configure()
        for frame in alike:
            graph.push(frame)
            yield from _ready(graph)
        graph.push(None)
        yield from _ready(graph)


def _ready(graph: Graph) -> Iterator[Any]:
    with suppress(av.BlockingIOError, av.EOFError):
        while True:
            yield graph.pull()
