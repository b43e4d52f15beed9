"""Sweeps, and the rules that select from them."""

import math
from pathlib import Path
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

import vsbench
from vsbench import Rule
from vsbench.api.protocol import Sweep
from vsbench.core.selection import PROTOCOL_RULES, Candidate, SelectionRule, checkpoint_rule, select
from vsbench.leaderboard.scorer import JobScores
from vsbench.leaderboard.scoring import select_jobs
from vsbench.store.requests import Job


def test_delta_rules():
    def scored(f, moved_to):
        return JobScores.model_construct(
            curve=[f], chosen=0, stats={"untrained_mean": 0.4, "trained_mean": moved_to}
        )

    figures = {
        (0, 0, 0.5): (60, 0.45),
        (0, 0, 0.9): (50, 0.8),
        (0, 1, 0.5): (50, 0.6),  # a ratio of 2 is ignored
        (0, 1, 0.9): (55, 0.45),
        (1, 0, 0.5): (50, 0.9),
        (1, 0, 0.9): (70, -0.9),
        (1, 1, 0.5): (55, 0.5),
        (1, 1, 0.9): (50, 0.5),
    }
    jobs = {
        Job(id="", seed=s, fold=f, swept={"delta": d}): scored(*each) for (s, f, d), each in figures.items()
    }
    chosen = {
        rule: [
            job.swept["delta"]
            for job in sorted(select_jobs(jobs, PROTOCOL_RULES[rule]), key=lambda job: job.seed)
        ]
        for rule in ("per-fold", "per-dataset", "label-free")
    }
    assert chosen == {
        "per-fold": [0.5, 0.9, 0.9, 0.5],
        "per-dataset": [0.5, 0.5, 0.9, 0.9],
        "label-free": [0.9, 0.9, 0.5, 0.5],
    }


def test_a_protocol_may_name_exactly_the_rules_that_exist():
    assert set(get_args(Sweep.model_fields["rule"].annotation)) == PROTOCOL_RULES.keys()


@pytest.mark.parametrize(("labels", "winner"), [("none", "worse"), ("test", "better")])
def test_a_rule_sees_test_scores_only_if_it_declares_them(labels, winner):
    peeking = SelectionRule("peeking", labels, lambda each: (each.test_score > 55,))
    assert select(peeking, [Candidate("worse", {}, 50), Candidate("better", {}, 60)])[0].value == winner


def test_the_lower_value_wins_a_tie_in_any_order():
    same = JobScores.model_construct(curve=[50], chosen=0, stats={})
    jobs = {Job(id="", seed=0, fold=0, swept={"delta": value}): same for value in (0.9, 0.3, 0.7)}
    for rule in ("per-fold", "per-dataset", "label-free"):
        assert [job.swept["delta"] for job in select_jobs(jobs, PROTOCOL_RULES[rule])] == [0.3]


@given(
    st.lists(st.sampled_from([0.0, 1.0, 2.0, math.nan, math.inf]), min_size=1),
    st.sampled_from(["last", "least", "greatest"]),
    st.integers(0, 4),
)
def test_a_checkpoint_rule_takes_the_earliest_best_or_else_the_last(losses, kind, start):
    usable = [epoch for epoch in range(start, len(losses)) if math.isfinite(losses[epoch])]
    best = {"least": min, "greatest": max}.get(kind)
    expected = best(usable, key=losses.__getitem__) if best and usable else len(losses) - 1
    checkpoints = [Candidate(epoch, {"loss": loss}) for epoch, loss in enumerate(losses)]
    assert select(checkpoint_rule(Rule(kind, "loss", start)), checkpoints)[0].value == expected


@pytest.mark.parametrize(("delta", "swept"), [(0.7, {"delta": 0.7}), (None, {})])
def test_a_job_of_an_earlier_format_keeps_its_delta(delta, swept):
    job = Job.model_validate({"id": "a", "fold": 0, "seed": 0, "delta": delta})
    assert job.swept == Job.model_validate_json(job.model_dump_json()).swept == swept


@pytest.mark.parametrize("rule", ["per-fold", "per-dataset", "label-free"])
def test_a_method_without_the_swept_setting_runs_once_and_sees_no_label(own, rule):
    plain = vsbench.run("contrastive", own)
    own.write_text(f'{own.read_text()}[delta]\nrule = "{rule}"\nvalues = [0.3, 0.7]\n')
    swept = vsbench.run("contrastive", own)
    assert swept.f_score.tolist() == plain.f_score.tolist()
    assert swept.labels[0] == "none"
    assert len(list(Path("runs/jobs").iterdir())) == 2  # one for each fold, as the method is deterministic
