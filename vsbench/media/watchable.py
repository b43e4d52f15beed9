"""Chooses the pieces of a video that have the highest total score, among those that are pleasant to watch.

Time is divided into equal cells, and dynamic programming finds the best choice of cells. If that choice
repeats a picture, the repeats are ruled out and it chooses again.
"""

import math

import numpy as np

from vsbench.api.video import Video
from vsbench.io.arrays import Array
from vsbench.media.blanks import runs
from vsbench.media.decode import ROUNDING
from vsbench.media.repeats import Repeats

SHORTEST = 2
"""Seconds in a piece."""
GAP = 1
"""Seconds between pieces. A shorter jump looks like a glitch."""
FULL = 0.9
_MARGINS = (SHORTEST, 0.5, 0)
"""The least that a piece shows of a longer scene, in seconds. It gives way if the budget can't be filled."""
_MOST_STATES = 2**23


def best_pieces(
    values: Array, usable: Array, starts: Array, ends: Array, capacity: int, shortest: int, gap: int
) -> Array:
    """(pieces, 2) each piece's first cell and the one after its last, for the highest sum of `values`.

    The arrays are (cells,), and the values are positive. A piece holds only `usable` cells, and its first and
    last are among `starts` and `ends`. Pieces lie `gap` cells apart, unless the later one follows an unusable
    cell. Together they hold at most `capacity` cells, and at least FULL of that, or else as many as they can.
    """
    cells = len(values)
    sums, faults = (np.append(0, np.cumsum(each)) for each in (values, ~usable))
    first = np.arange(cells + 1 - shortest)
    fits = starts[first] & (faults[shortest:] == faults[first])
    opening = np.where(fits, sums[shortest:] - sums[first], -np.inf)
    earlier = np.maximum(first - gap * usable[first - 1], 0)
    growth, closing = np.where(usable, values, -np.inf), np.where(np.append(False, ends), 0, -np.inf)

    # With `used` cells kept among the first j, closed[used][j] is the best sum, and inside[j] is the best
    # whose last piece is still open at j. Only the last few rows are held, and the choices take a bit each.
    closed = np.full((shortest, cells + 1), -np.inf)
    closed[0], inside = 0, np.full(cells + 1, -np.inf)
    totals, choices = np.full(capacity + 1, -np.inf), {}
    for used in range(shortest, capacity + 1):
        row, opens = closed[used % shortest], np.zeros(cells + 1, bool)
        inside[1:] = inside[:-1] + growth
        opened = row[earlier] + opening
        opens[shortest:] = opened > inside[shortest:] + 1e-9  # on a tie, fewer pieces
        np.copyto(inside[shortest:], opened, where=opens[shortest:])
        np.maximum.accumulate(inside + closing, out=row)
        closes = np.append(False, row[1:] > row[:-1] + 1e-9)
        totals[used], choices[used] = row[-1], np.packbits([opens, closes], 1)

    possible = np.flatnonzero(totals > -np.inf)
    least = min(math.ceil(FULL * (capacity + 1)), int(possible.max(initial=0)))
    used, end, pieces = least + int(totals[least:].argmax()), cells, []
    while used:
        at = end = int(np.unpackbits(choices[used][1], count=end + 1).nonzero()[0][-1])
        while not choices[used][0, at // 8] >> (7 - at % 8) & 1:
            at, used = at - 1, used - 1
        pieces.append((at - shortest, end))
        end, used = earlier[at - shortest], used - shortest
    return np.array(pieces[::-1], int).reshape(-1, 2)


def _cell_seconds(duration: float, frames: int, budget: float) -> float:
    """A frame, doubled for long videos to bound the work, or halved for slide shows and tiny budgets."""
    frame = duration / frames
    wanted = max(min(frame, 0.1, budget * duration / 20), duration * math.sqrt(budget / _MOST_STATES))
    return frame * 2.0 ** math.ceil(math.log2(min(wanted, SHORTEST / 4) / frame))


def _clear_of_cuts(edges: Array, cuts: Array, margin: float) -> Array:
    """(cells,) whether a piece may start there: at a scene's start, or with `margin` of it to come."""
    cuts = np.concatenate([edges[:1], cuts, [np.inf]])
    following = cuts.searchsorted(edges[:-1] + ROUNDING)
    into, left = edges[:-1] - cuts[following - 1], cuts[following] - edges[:-1]
    cell = edges[1] - edges[0]
    opens_scene = (into < cell - min(ROUNDING, cell / 2)) & (left > cell - ROUNDING)
    return np.asarray(opens_scene | (left > margin - ROUNDING))


def watchable_spans(
    times: Array, video: Video, scores: Array, budget: float, cuts: Array, blank: Array, colours: Array
) -> list[tuple[float, float]]:
    """Each piece's start and end in seconds.

    `times` (frames + 1,) holds the frames' starts and the video's end. `cuts` are the frames that start a
    scene, and `blank` (frames,) marks those that aren't worth showing. `colours` (steps, values) holds
    each step's picture in a few pixels.
    """
    duration = float(times[-1])
    cell = _cell_seconds(duration, video.n_frames, budget)
    edges = np.arange(int(duration / cell + 1e-6) + 1) * cell
    capacity = int(budget * duration / cell + 1e-6)
    if not capacity:  # the budget is a tiny part of a frame
        start = float(times[video.picks[scores.argmax()]])
        return [(start, start + budget * duration)]
    shortest = min(math.ceil(SHORTEST / cell - 1e-6), capacity)

    def per_cell(starts: Array, heights: Array) -> Array:
        """(cells,) the mean of a function that takes each height from its start until the next."""
        knots = np.append(starts, duration)
        areas: Array = np.interp(edges, knots, np.append(0, np.cumsum(heights * np.diff(knots))))
        return np.diff(areas) / cell

    values = per_cell(times[video.picks], (scores - scores.min()) / (np.ptp(scores) or 1)) + 1
    blank_share = per_cell(times[:-1], blank)
    usable = blank_share < min(ROUNDING / cell, 0.5)
    if np.diff(runs(usable)).max(initial=0) < shortest:  # a dark summary is better than none
        values, usable = values + 2 * (1 - blank_share), np.ones_like(usable)

    # A step's picture stands for the cells that are nearest to it within its scene.
    scene_starts = times[cuts]
    steps = _nearest_steps(times[video.picks], edges[:-1] + cell / 2, scene_starts)
    repeats, gap = Repeats(video.features, colours), math.ceil(GAP / cell - 1e-6)

    def choose(margin: float) -> Array:
        margin = min(margin, shortest * cell)
        starts = _clear_of_cuts(edges, scene_starts, margin) & ~repeats.no_start[steps]
        ends = _clear_of_cuts(-edges[::-1], -scene_starts[::-1], margin)[::-1] & ~repeats.no_end[steps]
        return best_pieces(values, usable & ~repeats.banned[steps], starts, ends, capacity, shortest, gap)

    def ranked(pieces: Array) -> list[Array]:
        kept = [np.unique(steps[a:b]) for a, b in sorted(pieces, key=lambda at: -values[slice(*at)].mean())]
        return [each[np.argsort(-scores[each], kind="stable")] for each in kept]

    best = np.zeros((0, 2), int)
    for margin in _MARGINS:
        pieces = choose(margin)
        while len(pieces) and repeats.rule_out(ranked(pieces)):
            pieces = again if len(again := choose(margin)) else pieces[:1]
        length = np.diff(pieces).sum() * cell
        if length >= FULL * budget * duration or FULL * length > np.diff(best).sum() * cell:
            best = pieces
        if length >= FULL * budget * duration:
            break
    return [(start, min(end, duration)) for start, end in edges[best].tolist()]


def _nearest_steps(steps: Array, moments: Array, cuts: Array) -> Array:
    """(moments,) the step that is nearest in time, preferring one with no cut in between."""
    apart = steps[-1] + moments[-1]
    steps, moments = (each + apart * cuts.searchsorted(each, "right") for each in (steps, moments))
    return np.asarray(((steps[1:] + steps[:-1]) / 2).searchsorted(moments))
