import warnings
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from vsbench.leaderboard.stability import stability
from vsbench.summarization.metrics.correlation import Annotators
from vsbench.summarization.metrics.fscore import f_scores, reduce, shifted
from vsbench.summarization.metrics.knapsack import ShotMeans, budget_frames, knapsack

seeds = st.integers(0, 10**6)


@given(st.lists(st.tuples(st.integers(-2, 6), st.integers(1, 9)), min_size=1, max_size=9), st.integers(0, 30))
def test_the_knapsack_is_brute_force_with_ties_to_the_earlier_shot(items, capacity):
    values, weights = np.array(items).T
    fitting = [pick for pick in product([False, True], repeat=len(items)) if weights @ pick <= capacity]
    best = min(fitting, key=lambda pick: (-(values @ pick), pick[::-1]))
    assert tuple(knapsack(values[None] / 8, weights, capacity)[0]) == best


@given(seeds)
def test_a_batch_of_knapsacks_is_each_alone(seed):
    rng = np.random.default_rng(seed)
    values, weights = rng.random((7, 12)), rng.integers(1, 4000, 12)
    assert (
        knapsack(values, weights, 9000) == [knapsack(row[None], weights, 9000)[0] for row in values]
    ).all()


def test_values_are_never_rounded():
    assert knapsack(np.array([[0.5, 0.5 + 1e-12]]), np.array([3, 3]), 3).tolist() == [[False, True]]


@given(seeds)
def test_shot_means_are_means_of_frames(seed):
    rng = np.random.default_rng(seed)
    picks, starts = (np.union1d(0, rng.integers(60, size=9)) for _ in range(2))
    means = ShotMeans(picks, np.column_stack([starts, np.append(starts[1:], 60) - 1]))
    scores = rng.random(len(picks))
    frames = np.repeat(scores, np.diff(picks, append=60))
    assert means(scores[None])[0] == pytest.approx([shot.mean() for shot in np.split(frames, starts[1:])])
    assert (means(np.full((1, len(picks)), 0.7)) == 0.7).all()


def test_the_budget_is_an_exact_floor():
    assert all(budget_frames(n, 0.15) == n * 15 // 100 for n in range(20_000))


def test_f_by_hand():
    pairs = f_scores(np.array([[5, 0, 0], [0, 0, 0]]), np.array([10, 0]), np.array([15, 10, 0]))
    assert pairs.tolist() == [[40, 0, 0], [0, 0, 0]]
    assert (reduce(pairs, "max")[0], reduce(pairs, "mean")[0]) == (40, 40 / 3)


def test_shifts_are_rolls():
    scores = np.arange(50)
    assert (shifted(scores) == [np.roll(scores, 50 * j // 21) for j in range(1, 21)]).all()


@given(seeds, st.integers(2, 90), st.sampled_from([1, 2, 7, 10**9]), st.sampled_from([1, 3, 5, 1000]))
def test_tau_and_rho_are_scipys(seed, steps, our_levels, their_levels):
    rng = np.random.default_rng(seed)
    ours, theirs = rng.integers(our_levels, size=(2, steps)) / 3, rng.integers(their_levels, size=(3, steps))
    with warnings.catch_warnings(action="ignore"):
        for found, oracle in zip(
            Annotators(theirs).correlate(ours), (stats.kendalltau, stats.spearmanr), strict=True
        ):
            expected = np.nan_to_num([[oracle(a, b).statistic for b in theirs] for a in ours])
            assert found == pytest.approx(expected, abs=1e-12)


def test_tau_on_a_video_too_long_for_short_counters():
    rng = np.random.default_rng(0)
    theirs = (rng.random((1, 90_000)) < 0.1).astype(int)
    ours = theirs + rng.standard_normal(theirs.shape)
    assert Annotators(theirs).correlate(ours)[0].item() == pytest.approx(
        stats.kendalltau(ours, theirs).statistic
    )


def test_stability_by_hand():
    expected = [3, 0.8, np.sqrt(5 / 3), 0.25, 1 / 3, 5 / 3]
    assert list(stability(np.array([1.0, 3, 2, 4])).values()) == pytest.approx(expected)
