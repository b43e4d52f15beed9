"""Chooses whole sentences, the best first, until a summary is full."""

from collections.abc import Sequence

import numpy as np

from vsbench.io.arrays import Array
from vsbench.speech.sentences import Cue

JOINED = 1.0
"""Seconds. A shorter pause between two kept sentences stays in, as cutting it would look like a glitch."""
SAME = 0.9
"""The cosine from which a sentence only repeats another."""
CONSIDERED = 2
"""Only the best sentences, as many as would fill the summary this often, may take up its last seconds."""


def best_sentences(costs: Array, scores: Array, room: float, vectors: Array | None, gaps: Array) -> Array:
    """(sentences,) booleans. A sentence whose score is -inf is never kept.

    `gaps` (sentences - 1,) is what it costs to keep two neighbours, beyond their own `costs`.
    """
    kept, considered, gaps = np.zeros(len(costs) + 1, bool), 0.0, np.append(gaps, 0)
    left, order = room, np.argsort(-scores, kind="stable")
    for at in order[(scores[order] > -np.inf) & (costs[order] <= room)]:
        if considered > CONSIDERED * room:
            break
        if vectors is not None and (vectors[kept[:-1]] @ vectors[at] > SAME).any():
            continue
        considered += costs[at]
        if (cost := costs[at] + gaps[at - 1] * kept[at - 1] + gaps[at] * kept[at + 1]) <= left:
            kept[at], left = True, left - cost
    return kept[:-1]


def spoken_spans(
    sentences: Sequence[Cue], scores: Array, seconds: float, vectors: Array | None = None
) -> list[tuple[float, float]]:
    """The start and end of each piece of a summary that lasts at most this long."""
    starts, ends = np.array([each[:2] for each in sentences]).T
    joined = (gaps := starts[1:] - ends[:-1]) < JOINED
    kept = best_sentences(ends - starts, scores, seconds, vectors, gaps * joined)
    continues = kept[:-1] & kept[1:] & joined
    firsts, lasts = kept & ~np.append(False, continues), kept & ~np.append(continues, False)
    return list(zip(starts[firsts].tolist(), ends[lasts].tolist(), strict=True))
