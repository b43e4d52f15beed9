"""Turns timed scraps of text into whole sentences."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vsbench.io.arrays import Array

LONGEST = 400
"""Characters, which take about 25 s to say. A longer sentence has lost its full stops, and is divided."""
_ABBREVIATIONS = ("Mr", "Mrs", "Ms", "Dr", "Prof", "St", "vs", "al", r"e\.g", r"i\.e", "[A-HJ-Z]")
_END = re.compile(
    "".join(rf"(?<!\b{each})" for each in _ABBREVIATIONS)
    + r"""\.["'\u201d\u2019)]* |[!?\u0964\u061f]["'\u201d\u2019)]* |[\u3002\uff01\uff1f] ?"""
)


class Cue(NamedTuple):
    """Words, and when they are said, in seconds from the video's start."""

    start: float
    end: float
    text: str


def sentences_of(cues: Sequence[Cue]) -> list[Cue]:
    """Within a cue, each character is taken to last as long as the others."""
    if not cues:
        return []
    texts = [" ".join(each.text.split()) + " " for each in cues]
    whole, ends = "".join(texts), np.cumsum([len(each) for each in texts])
    times = np.array([each[:2] for each in cues])
    times[:-1, 1] = np.minimum(times[:-1, 1], times[1:, 0])  # a subtitle may stay up into the next one
    places = np.column_stack([np.append(0, ends[:-1]), ends - 1]).ravel()
    pauses = np.nan_to_num(times[1:, 0] - times[:-1, 1])
    stops = sorted({0, len(whole), *(each.end() for each in _END.finditer(whole))})
    spans = np.array([part for span in pairwise(stops) for part in _divided(*span, ends[:-1], pauses)])
    seconds = np.interp(spans - [0, 1], places, times.ravel()).tolist()
    return [Cue(a, b, whole[slice(*span)].strip()) for (a, b), span in zip(seconds, spans, strict=True)]


def _divided(first: int, end: int, borders: Array, pauses: Array) -> Iterator[tuple[int, int]]:
    """Ranges of characters. `borders` are those between cues, and the longest pause goes first."""
    inside = slice(borders.searchsorted(first + LONGEST // 8), borders.searchsorted(end - LONGEST // 8))
    if end - first <= LONGEST or not len(borders[inside]):
        yield first, end
        return
    off_centre = np.abs((borders[inside] - first) / (end - first) - 0.5)
    at = int(borders[inside][np.argmax((pauses[inside] + 0.05) * (1 - off_centre))])
    yield from _divided(first, at, borders, pauses)
    yield from _divided(at, end, borders, pauses)
