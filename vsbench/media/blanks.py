"""Finds the frames with nothing to watch: black, blank and fading ones."""

import numpy as np

from vsbench.io.arrays import Array
from vsbench.media.scan import BLEND_SECONDS, Scan

_LEAST_CONTRAST = 2
_LEAST_LIT = 0.002
"""A line of white text on a black slide lights more of the picture than this."""
_FADE_RATE = 0.08
"""A fade changes the picture's strength by at least this share of itself in a second."""
_FADE_DEPTH = 0.4
"""Its faint end has less than this share of the strength and of the contrast."""
_LEAST_DRIFT = 8
_MOST_BEND = 0.1


def runs(mask: Array) -> Array:
    """(runs, 2) where each stretch of true values starts, and where the false ones after it do."""
    return np.diff(mask, prepend=False, append=False).nonzero()[0].reshape(-1, 2)


def _fades_in(times: Array, samples: Array, blank: Array, joined: Array) -> Array:
    """(samples,) booleans. `joined` says for each sample after the first that no cut precedes it."""
    contrast, brightness = samples["contrast"], samples["brightness"]
    from_colour = blank & (np.abs(brightness - 128) < 100)
    fading = np.zeros(len(times), bool)
    # Strength is the distance from black or from white. From another colour, only the contrast shows it.
    for strength in (brightness, 255 - brightness, contrast):
        rising = np.diff(strength) > _FADE_RATE * strength[1:] * np.diff(times)
        rising[1:-1] |= rising[:-2] & rising[2:]  # compression makes a fade stall now and then
        for low, high in runs(rising & joined):
            deep = all(each[low] < _FADE_DEPTH * each[high] for each in (strength, contrast))
            fading[low:high] |= deep and (strength is not contrast or from_colour[low])
    return fading


def _dissolves(times: Array, samples: Array) -> Array:
    """(samples,) booleans. In a dissolve each frame is a mix of its neighbours, which motion never gives."""
    mixed = (samples["drift"] > _LEAST_DRIFT) & (samples["bend"] < _MOST_BEND * samples["drift"])
    ends = np.append(times[mixed], np.inf)
    return np.asarray(ends[ends.searchsorted(times)] - times <= 2 * BLEND_SECONDS)


def unwatchable(scan: Scan, cuts: Array) -> Array:
    """(frames,) booleans. A frame that wasn't measured counts if a sample on either side of it does."""
    numbers, samples, times = scan.numbers, scan.samples, scan.clip.times[scan.numbers]
    blank = (samples["contrast"] < _LEAST_CONTRAST) | (samples["lit"] < _LEAST_LIT)
    joined = np.diff(cuts.searchsorted(numbers, "right")) == 0
    # A quick fade can pass for a run of cuts, where a true cut stands alone.
    joined[1:-1] |= ~joined[:-2] | ~joined[2:]
    fades_out = _fades_in(-times[::-1], samples[::-1], blank[::-1], joined[::-1])[::-1]
    bad = blank | _fades_in(times, samples, blank, joined) | fades_out | _dissolves(times, samples)
    return np.asarray(np.interp(np.arange(scan.clip.n_frames), numbers, bad) > 0)
