"""On synthetic values, tests and intervals are wrong no more often than they claim."""

import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from vsbench.leaderboard.statistics import FEWEST_UNITS, LEVEL, interval, paired_test

WEIGHTS = np.repeat([1.0, 2.0, 3.0], [20, 12, 2])
"""How many of TVSum's standard folds test each of its 34 test videos."""
TRIALS = 2000


def runs(rng, seeds, of_seeds, of_videos=0.5, noise=0.5, videos=34):
    """(seeds, videos) with a mean of 0. The arguments are the SDs of the three kinds of chance."""
    return (
        rng.normal(0, of_seeds, (seeds, 1))
        + rng.normal(0, of_videos, videos)
        + rng.normal(0, noise, (seeds, videos))
    )


def share(happens, trials=TRIALS):
    rng = np.random.default_rng(0)
    return np.mean([happens(rng) for _ in range(trials)])


def differ(first, second, rows=2):
    return paired_test(first, second, WEIGHTS, math.comb(rows, 2)).p_value < LEVEL


@pytest.mark.parametrize("of_seeds", [0, 0.2, 0.5, 3])
@pytest.mark.parametrize("of_videos", [0, 0.5])
@pytest.mark.parametrize("seeds", [2, 3, 5])
def test_two_copies_of_a_random_method_rarely_differ(seeds, of_videos, of_seeds):
    assert share(lambda rng: differ(*(runs(rng, seeds, of_seeds, of_videos) for _ in "ab"))) <= 0.07


@pytest.mark.parametrize("of_seeds", [0, 0.2, 0.5, 3])
@pytest.mark.parametrize("of_videos", [0, 0.5])
@pytest.mark.parametrize("seeds", [3, 5])
def test_a_random_method_rarely_differs_from_an_equal_deterministic_one(seeds, of_videos, of_seeds):
    assert share(lambda rng: differ(runs(rng, seeds, of_seeds, of_videos), np.zeros((1, 34)))) <= 0.07


def test_averaging_the_seeds_first_would_fail_those_trials():
    assert share(lambda rng: differ(*(runs(rng, 5, 0.5).mean(0, keepdims=True) for _ in "ab"))) > 0.2


def test_a_real_gap_is_found():
    """The gap is 3.3 standard errors, which a test that knew the variances would find 91% of the time."""
    assert share(lambda rng: differ(runs(rng, 5, 0.2) + 0.64, runs(rng, 5, 0.2))) > 0.85


@pytest.mark.parametrize("rows", [5, 10, 16])
@pytest.mark.parametrize(("seeds", "of_seeds"), [(1, 0), (3, 0.3)])
def test_among_equal_rows_hardly_any_pair_differs(rows, seeds, of_seeds):
    def any_pair(rng):
        table = sorted(
            (runs(rng, seeds, of_seeds) for _ in range(rows)), key=lambda row: row.mean(0) @ WEIGHTS
        )
        return any(differ(*pair, rows) for pair in combinations([*table[:3], *table[-2:]], 2))

    assert share(any_pair, 500) <= 0.07


@pytest.mark.parametrize("videos", [FEWEST_UNITS, 7, 34])
@pytest.mark.parametrize("seeds", [1, 3])
def test_an_interval_holds_the_true_mean(videos, seeds):
    def holds(rng):
        skewed = 100 * rng.beta(8, 3, videos)
        values = skewed + (runs(rng, seeds, 3, 0, 5, videos) if seeds > 1 else np.zeros((1, videos)))
        _, low, high, _ = interval(values, rng.integers(1, 4, videos).astype(float))
        return low < 100 * 8 / 11 < high

    assert 0.92 <= share(holds) <= 0.985


@given(st.integers(0, 10**6), st.integers(1, 5), st.integers(1, 5), st.integers(2, 30), st.floats(-2, 2))
def test_the_interval_excludes_zero_exactly_when_p_is_small(seed, ours, theirs, rows, gap):
    rng = np.random.default_rng(seed)
    first, second = runs(rng, ours, 0.2) + gap, runs(rng, theirs, 0.2)
    mean, low, high, p_value = paired_test(first, second, WEIGHTS, math.comb(rows, 2))
    assert (p_value < LEVEL) == (low > 0 or high < 0)
    assert paired_test(second, first, WEIGHTS, math.comb(rows, 2)) == pytest.approx(
        (-mean, -high, -low, p_value)
    )
    assert paired_test(first - low, second, WEIGHTS, math.comb(rows, 2)).p_value == pytest.approx(LEVEL)


def test_with_one_seed_and_equal_weights_it_is_the_usual_paired_test():
    first, second = np.random.default_rng(0).normal(size=(2, 1, 12))
    usual, ours = stats.ttest_rel(first[0], second[0]), paired_test(first, second, np.ones(12))
    assert ours[1:] == pytest.approx((*usual.confidence_interval(), usual.pvalue))


def test_identical_seeds_count_as_one():
    row = runs(np.random.default_rng(0), 1, 0)
    assert interval(row.repeat(5, 0), WEIGHTS) == pytest.approx(interval(row, WEIGHTS))


@pytest.mark.parametrize("seeds", [1, 3])
def test_a_row_does_not_differ_from_its_rounded_copy(seeds):
    row = runs(np.random.default_rng(0), seeds, 0.3)
    assert paired_test(row, row + 1e-14, WEIGHTS).p_value > 0.99


@pytest.mark.parametrize("videos", range(1, FEWEST_UNITS))
def test_too_few_videos_get_a_mean_alone(videos):
    mean, *rest = interval(np.arange(videos)[None] + 1.0, np.ones(videos))
    assert mean == pytest.approx((videos + 1) / 2)
    assert all(map(math.isnan, rest))
