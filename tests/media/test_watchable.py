"""The default selection, on synthetic scores, features and pictures."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clips import picture, write_pictures
from vsbench import Video
from vsbench.io.arrays import unit_length
from vsbench.media.blanks import runs, unwatchable
from vsbench.media.cuts import hard_cuts, sharp_changes
from vsbench.media.decode import Clip
from vsbench.media.scan import Scan
from vsbench.media.watchable import best_pieces, watchable_spans


def choose(scores, budget, views=None, cuts=(), blank=(), rate=20):
    """There are two steps a second. Steps with the same number in `views` look alike."""
    steps, rng = len(scores), np.random.default_rng(0)
    looks = rng.normal(size=(steps, 64))[np.arange(steps) if views is None else views]
    frames = steps * rate // 2
    picks, shots = np.arange(steps) * rate // 2, np.array([[0, frames - 1]])
    video = Video(unit_length(looks + 0.03 * rng.normal(size=looks.shape)), picks, frames, shots)
    times, unusable = np.arange(frames + 1) / rate, np.zeros(frames, bool)
    for start, end in blank:
        unusable[int(start * rate) : int(end * rate)] = True
    starts = np.rint(np.array(cuts) * rate).astype(int)
    colours = np.zeros((steps, 1))
    return np.array(watchable_spans(times, video, np.array(scores, float), budget, starts, unusable, colours))


@given(st.integers(0, 10_000), st.integers(1, 3), st.integers(3, 9))
def test_the_choice_is_the_best_of_all(seed, shortest, capacity):
    rng = np.random.default_rng(seed)
    values, (usable, starts, ends) = 1 + rng.random(9), rng.random((3, 9)) < 0.85
    allowed = {}
    for kept in map(np.array, product([False, True], repeat=9)):
        if kept.sum() <= capacity and usable[kept].all():
            first, end = runs(kept).T
            apart = (first[1:] - end[:-1] >= 2) | ~usable[first[1:] - 1]
            if (
                (end - first >= shortest).all()
                and starts[first].all()
                and ends[end - 1].all()
                and apart.all()
            ):
                allowed[kept.tobytes()] = (kept.sum(), values[kept].sum())
    chosen = np.zeros(9, bool)
    for first, end in best_pieces(values, usable, starts, ends, capacity, shortest, 2):
        chosen[first:end] = True
    assert allowed[chosen.tobytes()] == pytest.approx(max(allowed.values()))


@given(st.integers(0, 10_000), st.integers(2, 90), st.floats(0.01, 1), st.sampled_from([2, 10, 25]))
def test_pieces_are_long_enough_and_fill_the_budget(seed, seconds, budget, rate):
    rng = np.random.default_rng(seed)
    cuts = np.unique(rng.integers(1, seconds, seconds // 3))
    spans = choose(rng.normal(size=2 * seconds), budget, cuts=cuts, rate=rate)
    room = budget * seconds
    assert 0.9 * room - 1e-6 <= np.diff(spans).sum() <= room + 1e-6
    assert np.diff(spans).min() > 2 - 1e-6 or (len(spans) == 1 and room < 2.2)
    assert (np.diff([0, *spans.ravel(), seconds]) >= 0).all()


def test_a_long_shot_gives_its_best_part():
    assert choose(-np.abs(np.arange(80) - 49.5), 0.1) == pytest.approx(np.array([[23, 27]]))


def test_a_piece_shows_no_sliver_of_the_next_scene():
    scores = (np.arange(80) >= 35) * (np.arange(80) < 41) + np.arange(80) / -1000
    assert choose(scores, 0.075, cuts=[20]) == pytest.approx(np.array([[17, 20]]))


def test_blank_frames_are_left_out_unless_there_is_nothing_else():
    assert choose(-np.arange(80), 0.1, blank=[(0, 3), (4, 5)]) == pytest.approx(np.array([[5, 9]]))
    assert choose(-np.arange(80), 0.1, blank=[(0, 40)]) == pytest.approx(np.array([[0, 4]]))


def test_a_scene_that_comes_back_is_shown_once():
    views = np.repeat([0, 1, 0, 2, 3], 8)
    spans = choose(np.repeat([5, 1, 4, 0, 3], 8), 0.4, views, cuts=[4, 8, 12, 16])
    assert spans == pytest.approx(np.array([[0, 4], [16, 20]]))


def test_a_loop_is_shown_once_though_the_budget_has_room_for_more():
    spans = choose(np.random.default_rng(1).random(200), 0.5, np.arange(200) % 20)
    shown = np.concatenate([np.arange(start + 0.025, end, 0.05) for start, end in spans]) % 10
    assert 8 <= len(np.unique(shown.round(3))) / 20 <= len(shown) / 20 <= 11


def test_a_fixed_camera_fills_the_budget_with_one_piece():
    spans = choose(np.sin(np.arange(200) / 4), 0.2, np.zeros(200, int))
    assert np.diff(spans) == pytest.approx(np.array([[20]]))


def scanned(pictures, options=None):
    clip = Clip.open(write_pictures("in.mp4", pictures, options=options))
    list(clip.frames(np.union1d(clip.picks(), clip.n_frames - 1), (scan := Scan(clip)).add))
    cuts = hard_cuts(scan, sharp_changes(scan, lambda *_: None))
    return cuts, unwatchable(scan, cuts)


def moving(number, scene):
    return np.roll(picture(0, scene, 160, 96), number, 1)


@pytest.mark.parametrize("frames", [8, 25, 75])
@pytest.mark.parametrize("colour", [0, 255, (0, 90, 200)])
def test_a_fade_through_a_blank_is_found(colour, frames):
    distance = np.abs(np.arange(250) - 125) - 5
    strength = np.clip(distance / frames, 0, 1)
    _, bad = scanned(
        moving(n, n // 125) * each + np.multiply(colour, 1 - each) for n, each in enumerate(strength)
    )
    assert bad[strength < 0.85].all()
    assert not bad[distance > frames + 12].any()


def test_a_dissolve_is_found():
    share = np.clip((np.arange(100) - 40) / 25, 0, 1)
    _, bad = scanned(
        moving(n // 8, 0) * (1 - each) + moving(n // 8, 1) * each for n, each in enumerate(share)
    )
    assert bad[45:60].all()
    assert not bad[np.r_[:32, 73:100]].any()


def test_cuts_are_exact_with_no_keyframe_and_dim_or_plain_scenes_are_kept():
    slide = np.full((96, 160, 3), 255)
    slide[20:23, 30:90] = 0
    scenes = np.searchsorted([18, 43, 61], np.arange(90), "right")
    pictures = (
        [moving(n, 0), moving(n, 1) / 5, slide, moving(n, 2)][scene] for n, scene in enumerate(scenes)
    )
    cuts, bad = scanned(pictures, {"x264-params": "scenecut=0:b-adapt=0"})
    assert cuts.tolist() == [18, 43, 61]
    assert not bad.any()
