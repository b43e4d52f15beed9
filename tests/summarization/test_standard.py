"""A table has a standard protocol's plain name, and quoted rows, only with its shots, labels and rules."""

import json
from pathlib import Path

import numpy as np
import pytest

import vsbench
from groups import longer, write_groups
from vsbench import UserError
from vsbench.core.benchmark import open_benchmark


@pytest.fixture
def groups(standard):
    groups = standard("summe")
    np.savez("scores.npz", **{key: each["features"][:, 0] for key, each in groups.items()})
    return groups


def table_of(protocol="summe-5fold"):
    vsbench.score("scores.npz", "theirs", protocol, "summe.h5")
    table = vsbench.compare("theirs", published=True)
    return table.table[0].partition(", on ")[0], "quoted" in {*table.kind}


def one_cut_fewer(group):
    shots = np.delete(group["change_points"], 3, 0)
    shots[3, 0] = shots[2, 1] + 1
    return group | {"change_points": shots}


@pytest.mark.parametrize(
    ("change", "departure"),
    [
        (lambda group: longer(group) | {"user_summary": group["user_summary"][::-1] * 1.0}, ""),
        (one_cut_fewer, "other shots"),
        (lambda group: group | {"user_summary": group["user_summary"][:1]}, "other annotators' summaries"),
    ],
)
def test_the_title_says_what_differs_in_the_data(groups, change, departure):
    write_groups("summe.h5", groups | {"video_4": change(groups["video_4"])})
    title = f"summe-5fold (NOT STANDARD: {departure})" if departure else "summe-5fold"
    assert table_of() == (title, not departure)


def test_the_title_says_what_differs_in_the_rules_and_an_odd_budget_gets_a_note(groups, capsys):
    Path("summe-5fold.toml").write_text('extends = "summe-5fold"\nbudget = 0.6\nreduction = "mean"\n')
    assert table_of("summe-5fold.toml") == ("summe-5fold (NOT STANDARD: budget 0.6; reduction mean)", False)
    assert "The budget is 60%" in capsys.readouterr().err
    vsbench.table("theirs", out="table.md")
    assert "NOT STANDARD" in Path("table.md").read_text()


@pytest.mark.parametrize("protocol", ["tvsum-cv", "summe-cv"])
def test_the_real_files_are_standard(real, protocol):
    judge = open_benchmark(protocol, real).judge()
    assert (judge.departures, judge.notes) == ([], [])


def test_a_split_with_short_names_and_an_absent_training_file_is_scored_but_not_run(groups):
    keys = [f"summe/{key}" for key in groups]
    Path("split.json").write_text(json.dumps([{"train": [*keys[5:], "ovp/video_1"], "test": keys[:5]}]))
    where = {"protocol": "summe-5fold", "data": "summe.h5", "splits": "split.json"}
    before = vsbench.score("scores.npz", "theirs", **where).f_score[0]
    with pytest.raises(UserError, match="also trains on OVP"):
        vsbench.run("contrastive", **where)
    write_groups("ovp.h5", {"video_1": {"features": np.eye(20, 8)}})
    assert vsbench.compare("theirs", **where).f_score[0] == before > 0
