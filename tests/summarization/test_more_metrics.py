"""mAP, performance over random and human, the summaries' rank figures, and categories."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import vsbench
from vsbench.core.benchmark import open_benchmark
from vsbench.signals import distance_from_ends, shot_length
from vsbench.summarization.ground_truth import GroundTruth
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
    assert 95 < row.por_low < 100 < row.por_high < 106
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
    assert parts.map50.notna().all()
    assert parts.map50_low.isna().all()  # three videos are too few for an interval
    assert "F by category" in Path("board.md").read_text()
    assert "late" in cli("compare", "position", "--per-category")[0]


def test_map_stays_empty_unless_every_test_video_has_a_gtscore(own):
    with h5py.File("own.h5", "a") as file:
        del file["video_2/gtscore"]
    row = vsbench.run("position", own, debug=True).iloc[0]
    assert np.isnan(row.map50)
    assert row.f_score > 0
    assert any("`gtscore`" in note and "video_2" in note for note in vsbench.check_dataset("own.h5")[1])


@settings(max_examples=10)
@given(SEEDS)
def test_tau_content_is_tau_of_what_position_and_shot_length_leave(seed):
    rng, dataset = np.random.default_rng(seed), vsbench.load_dataset("demo")
    key, truth = dataset.folds[0].test[0], open_benchmark("demo", None).judge().ground_truth
    video = dataset.items[key]
    ends, shortness = stats.rankdata(distance_from_ends(video)), stats.rankdata(-shot_length(video))
    scores = ends + 20 * rng.normal(size=video.steps)
    terms, ranks = np.column_stack([np.ones(video.steps), ends, shortness]), stats.rankdata(scores)
    left = ranks - terms @ np.linalg.lstsq(terms, ranks)[0]
    wanted = np.mean([stats.kendalltau(left, each).statistic for each in truth[key].scores])
    found = truth[key].ranks(truth[key].content(np.array([scores, ends**2, -shortness, ends + shortness])))[0]
    assert found == pytest.approx([wanted, 0, 0, 0])


def test_early_and_blind_by_hand():
    video = vsbench.Video(np.ones((4, 2)), np.arange(4), 4, np.array([[0, 0], [1, 3]]))
    early, blind = (
        next(vsbench.methods()[name].fit([], None, None)).predict(video) for name in ("early", "blind")
    )
    assert early == pytest.approx([1, 5 / 6, 4 / 6, 0.5])
    assert blind == pytest.approx(0.5 + np.array([1.5 + 4, 3.5 + 2, 3.5 + 2, 1.5 + 2]) / 16)


def test_a_further_metric_is_computed_only_when_it_is_shown_or_exported(own, cli, monkeypatch):
    asked = []
    monkeypatch.setattr(GroundTruth, "random_f", property(lambda truth: asked.append(truth) or 50.0))
    cli("run", "early", "--protocol", own, "--debug")
    assert "mAP50" in cli("compare", "early", "--columns", "map50")[0]
    assert not asked
    row = vsbench.compare("early").iloc[0]
    assert row.por == pytest.approx(2 * row.f_score)
