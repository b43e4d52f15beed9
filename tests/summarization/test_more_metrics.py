"""mAP, performance over random and human, the summaries' rank figures, and categories."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import vsbench
from vsbench.leaderboard import statistics
from vsbench.summarization.metrics.correlation import MeanSummary
from vsbench.summarization.metrics.precision import average_precision, segment_means

SEEDS = st.integers(0, 10**6)


@pytest.mark.parametrize(
    ("slope", "map50", "map15"),
    [(0, 50, 15), (1, 100, 100), (-1, 33.123, 10.361)],
    ids=["constant", "perfect", "reversed"],
)
def test_map_on_twenty_segments(slope, map50, map15):
    truth = np.linspace(0, 1, 98)
    segments = segment_means(0.1 + slope * truth), segment_means(truth)
    assert [average_precision(*segments, share) for share in (0.5, 0.15)] == pytest.approx(
        [map50, map15], abs=5e-4
    )


@given(SEEDS, st.integers(1, 40))
def test_average_precision_is_the_area_under_the_precision_steps(seed, count):
    rng = np.random.default_rng(seed)
    scores, truth = rng.integers(5, size=count), rng.permutation(count)
    positive, area, recalled = truth >= count - count // 2, 0, 0
    for threshold in sorted(set(scores), reverse=True) if positive.any() else ():
        hits = positive[scores >= threshold]
        area, recalled = area + (hits.sum() - recalled) / positive.sum() * hits.mean(), hits.sum()
    assert average_precision(scores, truth, 0.5) == pytest.approx(100 * area)


@pytest.mark.filterwarnings("ignore::scipy.stats.ConstantInputWarning")
@given(SEEDS, st.integers(2, 30), st.integers(1, 5))
def test_summary_ranks_agree_with_scipy(seed, frames, annotators):
    ours, *theirs = np.random.default_rng(seed).random((1 + annotators, frames)) < 0.3
    mean = np.mean(theirs, 0)
    wanted = np.nan_to_num([stats.kendalltau(ours, mean).statistic, stats.spearmanr(ours, mean).statistic])
    assert MeanSummary(np.array(theirs)).correlate(ours) == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("protocol", "wanted"), [("summe-5fold", [0.1589, 0.1769]), ("summe-cv", [0.1089, 0.1211])]
)
def test_summary_ranks_of_constant_scores_on_summe(real, protocol, wanted):
    videos = vsbench.load_dataset(protocol, real).items
    scores = {key: np.full(video.steps, 0.5) for key, video in videos.items()}
    table = vsbench.evaluate(scores, protocol, real, metrics=["summary_tau", "summary_rho"])
    assert table[["summary_tau", "summary_rho"]].mean().tolist() == pytest.approx(wanted, abs=5e-5)


def test_tvsum_has_its_categories_and_random_scores_have_a_por_near_100(real):
    row = vsbench.run("random", "tvsum-5fold", real, debug=True).iloc[0]
    assert 98 < row.por_low < 100 < row.por_high < 103
    videos = vsbench.compare("random", per_video=True)
    with h5py.File(real / "tvsum/ydata-tvsum50.mat") as file:
        stored = ["".join(map(chr, file[each][()].ravel())) for each in file["tvsum50/category"][()].ravel()]
    assert videos.category.tolist() == [stored[int(key[6:]) - 1] for key in videos.video]


def test_poh_is_a_ratio_of_each_fold_s_means_and_categories_have_their_own_figures(own, cli):
    with h5py.File("own.h5", "a") as file:
        for key, group in file.items():
            group.attrs["category"] = "early" if key < "video_4" else "late"
    vsbench.run("position", own, debug=True)
    row = vsbench.compare("position", out="board.md").iloc[0]
    videos = vsbench.compare(["position", "human"], per_video=True)
    folds = videos.pivot_table("f_score", "fold", "method")
    assert row.poh == pytest.approx(100 * (folds.position / folds.human).mean())
    assert row.poh_low < row.poh < row.poh_high

    late = videos.query("method == 'position' and category == 'late'").groupby("fold").f_score.mean().mean()
    parts = vsbench.compare("position", per_category=True).set_index("category")
    assert [row.f_score_late, parts.f_score["late"]] == pytest.approx([late, late])
    assert parts.videos.tolist() == [3, 3]
    assert (parts.map50_low < parts.map50_high).all()
    assert "F by category" in Path("board.md").read_text()
    assert "late" in cli("compare", "position", "--per-category")[0]


def test_map_stays_empty_unless_every_test_video_has_a_gtscore(own):
    with h5py.File("own.h5", "a") as file:
        del file["video_2/gtscore"]
    row = vsbench.run("position", own, debug=True).iloc[0]
    assert np.isnan(row.map50)
    assert row.f_score > 0
    assert any("`gtscore`" in note and "video_2" in note for note in vsbench.check_dataset("own.h5")[1])


def test_the_normal_limit_agrees_with_resampling(monkeypatch):
    rng = np.random.default_rng(0)
    values, weights = rng.exponential(size=600) - 0.95, rng.integers(1, 3, 600) / 900
    low, high = statistics.interval(values, weights)
    p_value = statistics.paired_p(values, weights)
    monkeypatch.setattr(statistics, "MOST_RESAMPLED", 500)
    assert statistics.interval(values, weights) == pytest.approx((low, high), abs=0.04 * (high - low))
    assert 0.01 < p_value < 0.9
    assert statistics.paired_p(values, weights) == pytest.approx(p_value, abs=0.02)
    assert statistics.paired_p(np.eye(600)[0], weights) == 1  # one video's gap proves nothing
