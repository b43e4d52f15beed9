"""Intervals and paired tests for every metric, and the sentences that report them."""

import math
from statistics import fmean, stdev

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import vsbench
from vsbench.api.protocol import Protocol
from vsbench.leaderboard.ranking import paired, rank
from vsbench.leaderboard.rows import Row
from vsbench.leaderboard.tables import Table
from vsbench.report.findings import findings

NOISE = np.random.default_rng(0).normal(size=12)
NOISE -= NOISE.mean()


def table_of(**rows):
    """Each row is its F and tau on 12 videos."""
    table = Table(Protocol(name="p"), "features", False, "", None)
    for name, (f, tau) in rows.items():
        values = np.broadcast_arrays(f, tau, NOISE)[:2]
        items = {
            f"video_{n}": {"f_score": float(f), "f_shifted": 0, "tau": float(tau), "rho": math.nan}
            for n, (f, tau) in enumerate(zip(*values, strict=True))
        }
        row = Row(name, kind="measured" if name in "ab" else "reference", items={0: items})
        row.summarise(table.task)
        table.rows.append(row)
    table.rows = rank(table.rows, table.task)
    return table


def test_each_metric_has_its_own_best_and_its_own_sentence():
    table = table_of(a=(60.1 + NOISE, 0.1), b=(59, 0.3), constant=(60, 0), random=(50, 0))
    assert findings(table) == [
        "In F, a leads, but 12 videos can't tell it from constant. "
        "It beats only 1 of the 2 references, which never look at a pixel: not constant.",
        "In tau, b beats every other ranked row on these 12 videos. "
        "It beats each of the 2 references, which never look at a pixel.",
    ]
    assert [row.name for row in table.rows if row.figures["tau_tied_with_best"]] == ["b"]


def test_losing_clearly_to_a_reference_is_not_beating_it():
    first, _ = findings(table_of(a=(40, 0), constant=(60, 0), random=(50, 0)))
    assert "The best method, a, is not shown to beat any of the 2 references" in first


def test_only_references_known_to_be_blind_are_called_so():
    first, _ = findings(table_of(a=(60, 0), theirs=(50, 0)))
    assert first.endswith("It beats the reference theirs.")
    assert findings(table_of(a=(60, 0))) == []


def test_tau_agrees_with_scipy():
    ours, theirs = (table_of(a=(0, tau)).rows[0] for tau in (0.05 + NOISE / 10, 0))
    values = (0.05 + NOISE / 10,)
    expected = stats.bootstrap(values, np.mean, method="percentile", random_state=0).confidence_interval
    assert [ours.figures["tau_low"], ours.figures["tau_high"]] == pytest.approx(expected, abs=0.004)
    exact = stats.permutation_test(values, np.mean, permutation_type="samples").pvalue
    assert paired(ours, theirs, "tau").p_value == pytest.approx(exact, abs=0.015)


@settings(max_examples=20)
@given(st.lists(st.floats(-1, 1) | st.just(math.nan), min_size=12, max_size=12), st.floats(-1, 1))
def test_videos_without_a_metric_are_left_out_of_its_statistics(taus, other):
    a, b = table_of(a=(60, taus), b=(50, other)).rows
    if known := [tau for tau in taus if not math.isnan(tau)]:
        assert min(known) - 1e-9 <= a.figures["tau_low"] <= a.figures["tau_high"] <= max(known) + 1e-9
        assert paired(a, b, "tau").difference == pytest.approx(fmean(known) - other, abs=1e-9)
    else:
        assert not a.has("tau_low")
        assert paired(a, b, "tau") is None


def test_the_terminal_and_the_exports_give_them(cli, results):
    where = {"protocol": results / "own.toml", "runs": results / "runs"}
    out, _ = cli("compare", *(f"--{name}={value}" for name, value in where.items()))
    assert "never look at a pixel" in " ".join(out.split())
    rows = vsbench.compare(**where).set_index("method")
    assert (rows.tau_low <= rows.tau).all()
    assert (rows.rho <= rows.rho_high).all()
    assert rows.tau_p_value[rows["rank"].notna()].isna().sum() == 1

    board = vsbench.compare("random", **where, render=lambda board: board)
    runs = [
        fmean(each["tau"] for each in job.items.values()) for job in board.tables[0].rows[0].chosen.values()
    ]
    assert rows.tau_sd["random"] == pytest.approx(fmean([stdev(runs[:2]), stdev(runs[2:])]))
