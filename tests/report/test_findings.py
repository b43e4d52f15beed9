"""Intervals and paired tests for every metric, and the sentences that report them."""

import math
from statistics import fmean, stdev

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import vsbench
from vsbench.api.protocol import Protocol
from vsbench.leaderboard.groups import Group
from vsbench.leaderboard.measurements import FoldScores, Measurements
from vsbench.leaderboard.ranking import paired, ranked
from vsbench.leaderboard.rows import Row
from vsbench.leaderboard.tables import Table
from vsbench.report.findings import findings
from vsbench.report.text import standings

NOISE = np.random.default_rng(0).normal(size=12)
NOISE -= NOISE.mean()


def row_of(name, f, tau, **fields):
    """F and tau are each a number, a value for each of 12 videos, or (seeds, 12) of them."""
    f, tau = np.broadcast_arrays(f, tau, NOISE[None])[:2]
    fold = FoldScores([f"video_{n}" for n in range(12)], {"f_score": f * 1.0, "tau": tau * 1.0})
    kind = "measured" if name in "abc" else "reference"
    return Row(name, kind=kind, scores=Measurements({0: fold}), **fields)


def table_of(single="", videos=12, **rows):
    keys, group = (
        {f"video_{n}" for n in range(videos)},
        Group(Protocol(name="p"), "features", False, "", None),
    )
    found = [row_of(name, *values, single_run=name in single).on(keys) for name, values in rows.items()]
    return Table.of(group, ranked(found, group.task))


def test_each_metric_has_its_own_best_and_names_its_strongest_reference():
    table = table_of(a=(60.1 + NOISE, 0.1 + NOISE / 9), b=(59, 0.3), constant=(60, 0), blind=(50, 0.1))
    assert findings(table) == [
        "In F, a leads, but 12 videos can't tell it from constant. "
        "As far as these videos can tell, a is no better than constant, which never looks at the video.",
        "In tau, b beats every other ranked row on these 12 videos. "
        "b beats every reference, even the strongest, blind, which never looks at the video. "
        "As far as these videos can tell, a is no better than blind.",
    ]
    assert [row.name for row in table.rows if row.standing.is_tied("tau")] == ["b"]


def test_losing_clearly_to_a_reference_is_not_beating_it():
    first, _ = findings(table_of(a=(40, 0), constant=(60, 0), random=(50, 0)))
    assert "a is no better than constant" in first


def test_a_noisy_reference_can_be_unbeaten_below_the_strongest():
    first, _ = findings(table_of(a=(60, 0), blind=(59, 0), random=(58 + 9 * NOISE, 0)))
    assert first.endswith("blind, which never looks at the video, but can't be told from random.")


def test_only_references_known_to_be_blind_are_called_so():
    first, _ = findings(table_of(a=(60, 0), theirs=(50, 0)))
    assert first.endswith("a beats the reference theirs.")
    assert findings(table_of(a=(60, 0))) == []


@pytest.mark.parametrize("single", ["a", "b", "ab"])
def test_one_run_leads_and_never_beats(single):
    first, _ = findings(table_of(single, a=(60, 0), b=(50, 0)))
    assert "beat" not in first
    assert "a leads b" in first
    assert f"one run of {single[0]}" in first


def test_one_run_does_not_beat_a_reference_either():
    first, _ = findings(table_of("a", a=(60, 0), blind=(50, 0)))
    assert "beat" not in first
    assert "One run of a leads the reference blind" in first


def test_a_gap_within_the_seeds_spread_is_a_tie():
    seeds = np.array([[-3], [0], [3]])
    assert "can't tell it from b" in findings(table_of(a=(61 + seeds, 0), b=(60, 0)))[0]
    assert "a beats b" in findings(table_of(a=(61 + seeds / 100, 0), b=(60, 0)))[0]


def test_the_correction_counts_all_pairs_of_ranked_rows():
    a, b, *_ = table_of(a=(60.9 + NOISE, 0), b=(60, 0), c=(9, 0), random=(8, 0)).rows
    assert b.standing.against_best["f_score"].p_value == pytest.approx(
        6 * stats.ttest_1samp(0.9 + NOISE, 0).pvalue
    )
    assert b.standing.against_best["f_score"].difference == pytest.approx(-paired(a, b, "f_score").difference)


def test_too_few_videos_get_no_interval_and_no_verdict():
    table = table_of(videos=2, a=(60, 0), b=(50, 0))
    assert findings(table)[0].endswith("a leads, but a test needs 5 videos, and there are only 2.")
    assert [row[3] for row in standings(table, table.task.headings).rows] == [
        "0.000",
        "0.000",
    ]  # tau follows F


def test_a_video_that_two_folds_test_is_one_unit_and_unequal_seeds_keep_the_mean():
    one = FoldScores(["x", "y"], {"f": np.array([[1.0, 2], [3, 4], [8, 9]])})
    other = FoldScores(["y", "z"], {"f": np.array([[0.0, 6], [2, 8]])})
    scores = Measurements({0: one, 1: other})
    keys, values, weights = scores.units("f")
    assert (keys, len(values), weights.tolist()) == (["x", "y", "z"], 2, [0.5, 1, 0.5])
    assert np.average(values.mean(0), weights=weights) == pytest.approx(scores.mean("f")) == 4.25


@settings(max_examples=20)
@given(st.lists(st.floats(-1, 1) | st.just(math.nan), min_size=12, max_size=12), st.floats(-1, 1))
def test_videos_without_a_metric_are_left_out_of_its_statistics(taus, other):
    a, b = table_of(a=(60, taus), b=(50, other)).rows
    if known := [tau for tau in taus if not math.isnan(tau)]:
        assert math.isnan(a.scores.interval("tau").low) == (len(known) < 5)
        assert paired(a, b, "tau").difference == pytest.approx(fmean(known) - other, abs=1e-9)
    else:
        assert not a.has("tau")
        assert paired(a, b, "tau") is None


def test_the_terminal_and_the_exports_give_them(cli, results):
    where = {"protocol": results / "own.toml", "runs": results / "runs"}
    out, _ = cli("compare", *(f"--{name}={value}" for name, value in where.items()))
    assert "never looks at the video" in " ".join(out.split())
    rows = vsbench.compare(**where).set_index("method")
    assert (rows.tau_low <= rows.tau).all()
    assert (rows.rho <= rows.rho_high).all()
    assert rows.tau_p_value[rows["rank"].notna()].isna().sum() == 1

    board = vsbench.compare("random", **where, render=lambda board: board)
    runs = [
        fmean(each["tau"] for each in job.items.values()) for job in board.tables[0].rows[0].chosen.values()
    ]
    assert rows.tau_sd["random"] == pytest.approx(fmean([stdev(runs[:2]), stdev(runs[2:])]))


def test_the_exports_hold_the_paired_test(results):
    where = {"protocol": results / "own.toml", "runs": results / "runs"}
    pairs = vsbench.compare(["random", "blind"], **where, out=["a.csv", "a.json"]).attrs["paired"]
    for table in pd.read_csv("a.csv"), pd.read_json("a.json"):
        row, tau = table.set_index("method").loc["random"], next(p for p in pairs if p["metric"] == "tau")
        assert row.tau_versus == "blind"
        assert list(
            row[["tau_difference", "tau_difference_low", "tau_difference_high", "tau_difference_p"]]
        ) == (pytest.approx([tau[name] for name in ("difference", "low", "high", "p_value")]))


def test_one_seed_is_a_single_run_unless_the_method_is_deterministic(own):
    rows = vsbench.run(["random", "blind"], own, seeds=1).set_index("method")
    assert rows.single_run.to_dict() == {"random": True, "blind": False}
    assert vsbench.score(vsbench.export("blind", "blind.json"), "copy", own).single_run.all()
    assert not vsbench.run("random", own).single_run.any()
