"""How query-match turns its captions' cosines into scores."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vsbench_baselines.moments import decaying_sum, moment_scores


@given(st.integers(0, 10**6), st.integers(1, 30))
def test_the_decaying_sum_is_the_kernel_s(seed, steps):
    values, gaps = np.random.default_rng(seed).random((2, steps)) + 1e-3
    times = (10 * gaps**4).cumsum()
    assert decaying_sum(values, times) == pytest.approx(np.exp(-abs(times[:, None] - times)) @ values)


def test_a_whole_scene_outscores_one_lucky_caption():
    scene = np.repeat([0, 1, 2], 15)
    cosines = np.where((scene == 1) & (np.arange(45) % 2 == 0), 0.5, 0.1)
    cosines[5] = 0.6
    scores = moment_scores(cosines, np.eye(3)[scene], 3)
    assert scores[scene == 1].min() > scores[scene != 1].max()


@pytest.mark.parametrize("steps", [1, 2, 40])
def test_equal_captions_get_equal_scores(steps):
    assert moment_scores(np.full(steps, 0.3), np.full((steps, 4), 0.1), 3) == pytest.approx(np.zeros(steps))
