"""Finds the pauses in a video's sound, from its loudness alone."""

from collections.abc import Iterable, Sequence

import numpy as np

from vsbench.io.arrays import Array
from vsbench.media.blanks import runs
from vsbench.media.sound import MONO_RATE
from vsbench.speech.sentences import Cue

TICK = 0.02
"""Seconds for each value of loudness."""
SAMPLES = round(TICK * MONO_RATE)
PAUSE, BREATH = 0.35, 0.15
"""Seconds of quiet between sentences, and how much of it is kept on each side of one."""
LONGEST = 15
"""Seconds. People can't speak for much longer without a pause."""
_REACH = 0.5
"""Seconds by which a transcript's times may be off."""
_SILENT, _DEPTH = -70, 15
"""Decibels: the level below which nothing is heard, and the least by which speech stands above its pauses."""


def loudness(sound: Array) -> Array:
    """(ticks,) decibels below full scale."""
    ticks = np.pad(sound, (0, -len(sound) % SAMPLES)).reshape(-1, SAMPLES)
    return np.asarray(10 * np.log10(ticks.var(1) + 1e-10))


def blocks_between_pauses(sound: Iterable[Array], seconds: int) -> Iterable[Array]:
    """The same samples in blocks of about this length, each of which ends where it is quietest."""
    held: list[Array] = []
    count, last = 0, round(seconds / 4 / TICK)
    for part in sound:
        held.append(part)
        if (count := count + len(part)) >= seconds * MONO_RATE:
            whole = np.concatenate(held)
            levels = np.convolve(loudness(whole)[-last:], np.ones(width := round(2 * PAUSE / TICK)), "valid")
            cut = (-(-len(whole) // SAMPLES) - last + int(levels.argmin()) + width // 2) * SAMPLES
            yield whole[:cut]
            held, count = [whole[cut:]], len(whole) - cut
    if count:
        yield np.concatenate(held)


def _quiet(levels: Array) -> Array:
    """(ticks,) booleans. They are all true for silence, and for an even sound such as most music."""
    floor, top = np.percentile(levels, [5, 95]) if len(levels) else (0, 0)
    floor = max(floor, _SILENT)
    return np.asarray(levels < (floor + (top - floor) / 3 if top - floor > _DEPTH else np.inf))


def utterances(levels: Array) -> list[Cue]:
    """The stretches of sound between pauses, with no text. There are none unless they sound like speech."""
    sounds = runs(~_quiet(levels)) * TICK
    if not len(sounds):
        return []
    paused = sounds[1:, 0] - sounds[:-1, 1] >= PAUSE
    starts, ends = sounds[np.append(True, paused), 0], sounds[np.append(paused, True), 1]
    lengths = ends - starts
    if len(lengths) < 3 or lengths[lengths <= LONGEST].sum() < lengths.sum() / 2:
        return []
    return [Cue(start, end, "") for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def in_pauses(sentences: Sequence[Cue], levels: Array, duration: float) -> list[Cue]:
    """The sentences with their ends moved into the best pause nearby. No two of them overlap."""
    pauses = runs(_quiet(levels)) * TICK
    pauses = pauses[
        (np.diff(pauses)[:, 0] >= 4 * TICK) & ((pauses[:, 0] > 0) | (pauses[:, 1] < duration - 1))
    ]

    def moved(time: float, side: int) -> float:
        """`side` is 0 for a sentence's end, where a pause starts, and 1 for a sentence's start."""
        near = pauses[pauses[:, 1].searchsorted(time - _REACH) : pauses[:, 0].searchsorted(time + _REACH)]
        if not len(near):
            return time
        distance = np.maximum(np.maximum(near[:, 0] - time, time - near[:, 1]), 0)
        first, last = near[np.argmax(np.diff(near)[:, 0].clip(max=2 * PAUSE) - distance)].tolist()
        breath = min(BREATH, (last - first) / 2)
        return float(last - breath if side else first + breath)

    found, free = [], 0.0
    for each in sentences:
        start, end = moved(each.start, 1), moved(each.end, 0)
        start, end = (start, end) if start < end else each[:2]
        if (start := max(start, free)) < (end := min(end, duration)):
            found.append(Cue(start, free := end, each.text))
    return found
