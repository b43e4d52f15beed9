"""Which run a row stands for, how it is named, and which row of a method ranks."""

import json
from pathlib import Path

import pandas as pd
import pytest

import vsbench
from vsbench.summarization.datasets.demo import write_demo
from vsbench.summarization.datasets.features import read_videos
from vsbench.summarization.judge import SummaryJudge

COLUMN = """
    @dataclass(frozen=True)
    class Config:
        column: int = 0

    def fit(train, config, context):
        assert context.seed < 2
        for loss in (1, 2):
            yield Checkpoint(lambda video: video.features[:, config.column + loss], {"loss": loss})
"""
FIGURES = ["f_score", "tau", "seeds", "folds", "chosen_epochs"]


def test_finished_work_stays_until_a_replacement_as_large_has_finished(cli, plugin, own):
    def shown(note):
        table = vsbench.compare("mine")
        assert note in table.notes[0]
        return table[FIGURES].to_numpy().tolist()

    plugin(COLUMN, arguments="Config")
    vsbench.run("mine", own)
    first = shown("")
    cli("run", "mine", "--protocol", own, "--seeds", 3, "--folds", 0, status=1)
    assert shown("another run has finished 4 of its 5 jobs") == first

    plugin(COLUMN + "    # a comment", arguments="Config")
    assert "0 jobs to run" in cli("run", "mine", "--protocol", own, "--folds", 0)[1]
    plugin(COLUMN.replace("+ loss", "- loss"), arguments="Config")
    vsbench.run("mine", own, folds=[0])
    assert shown("made by older code; a newer run is smaller") == first
    vsbench.run("mine", own, folds=[1])
    assert shown("") != first
    assert vsbench.compare("mine").notes[0] == ""


def test_one_row_of_a_method_ranks_and_no_figure_picks_it(cli, plugin, own):
    def ranked(table):
        return table.settings[table["rank"].notna() & (table.method == "mine")].tolist()

    plugin(COLUMN, arguments="Config")
    grid = vsbench.run("mine", own, settings={"column": [4, 3, 2, 1]}, seeds=1)
    best = f"mine {grid.settings[grid.f_score.idxmax()]}"
    assert best != "mine column=1"
    assert ranked(grid) == ranked(vsbench.compare()) == ["column=1"]
    assert ranked(vsbench.compare([best, "constant"])) == []
    assert ranked(vsbench.run("mine", own, settings={"column": best[-1]}, seeds=1)) == []
    assert len(vsbench.compare("mine")) == 4

    vsbench.run("mine", own, seeds=1)
    table = vsbench.compare()
    assert ranked(table) == [""]
    assert table.variant.sum() == 4
    assert "Paired: mine minus constant" in cli("compare", "mine", "constant")[0]
    out, _ = cli("compare", "mine column=02", "mine")
    assert "mine column=2 (variant)" in out
    assert "Paired: mine column=2 minus mine" in out


def test_the_bare_name_means_the_row_with_the_protocols_settings(plugin, own):
    plugin(COLUMN, arguments="Config")
    own.write_text(own.read_text() + "[settings]\nmine = { column = 3 }\n")
    vsbench.run("mine", own, settings={"column": [0, 3]}, seeds=1, folds=[0])
    assert vsbench.compare("mine")[["settings", "variant"]].to_numpy().tolist() == [["column=3", False]]
    assert vsbench.compare("mine column=0").variant.tolist() == [True]


def test_old_rows_are_labelled_against_todays_settings_and_upgraded(cli, plugin, own):
    plugin(COLUMN, arguments='Config, select=Rule("least", "loss")')
    old = vsbench.run("mine", own, seeds=1)[FIGURES]
    for field, label in {"column: int = 1": "column=0", "side: int = 0": "side=? column=0"}.items():
        plugin(COLUMN.replace("column: int = 0", field), arguments="Config")
        assert vsbench.compare("mine").settings.tolist() == [label]

    today = COLUMN.replace("column: int = 0", "column: int = 1\n        side: int = 0")
    plugin(today, "first-mine", "first", "Config")
    upgrade = "lambda old: ('mine', old) if 'side' in old else ('first-mine', old | {'side': 0})"
    plugin(today, arguments=f"Config, upgrade={upgrade}")
    vsbench.run("mine", own, seeds=1)
    table = vsbench.compare("first-mine column=0")
    assert table[FIGURES].equals(old)
    assert table.settings.tolist() == ["column=0"]
    assert vsbench.compare("mine").settings.tolist() == [""]

    plugin(today, arguments="Config, upgrade=lambda old: old['nothing']")
    out, err = cli("compare", "mine column=0 side=?")
    assert "can't upgrade" in err
    assert "mine column=0 side=?" in out


def test_several_protocols_and_outputs_and_titles_that_differ(cli, own):
    Path("wider.toml").write_text('extends = "own.toml"\nname = "own"\nbudget = 0.18\n')
    both = ["--protocol", own, "--protocol", "wider.toml"]
    cli("run", "constant", *both, "--seeds", 1)
    out, _ = cli("compare", "constant", *both, "--out", "a.csv", "--out", "b.json")
    titles = pd.read_csv("a.csv").table.tolist()
    assert [title.rpartition(" (")[2] for title in titles] == ["budget 0.15)", "budget 0.18)"]
    assert [row["table"] for row in json.loads(Path("b.json").read_text())] == titles
    assert all(title in out for title in titles)


def test_data_applies_only_to_the_protocols_that_it_fits(own):
    write_demo(Path("other.h5"), videos=4, shots=14, dim=8, seed=1)
    Path("other.toml").write_text('data = "other.h5"\nfolds = 2\n')
    before = vsbench.run("constant", [own, "other.toml"], seeds=1)
    Path("own.h5").rename("moved.h5")
    assert vsbench.compare("constant", data="moved.h5")[FIGURES].equals(before[FIGURES])


def test_an_export_never_overwrites_an_input(refused, own):
    splits = json.dumps([{"train_keys": ["video_1"], "test_keys": ["video_2"]}])
    Path("s.json").write_text(splits)
    assert "also an input" in refused("compare", "--protocol", own, "--splits", "s.json", "--out", "./s.json")
    Path("split.toml").write_text('extends = "own.toml"\nsplits = "s.json"\n')
    assert "not a leaderboard" in refused("compare", "human", "--protocol", "split.toml", "--out", "s.json")
    assert Path("s.json").read_text() == splits


def test_per_video_output_gives_real_names(cli, own, monkeypatch):
    monkeypatch.setattr(SummaryJudge, "name", lambda self, key: f"=<b>{key[-1]}")
    table = vsbench.compare(["constant", "position"], own, per_video=True, out=["a.csv", "a.html"])
    assert table.name.tolist() == [f"=<b>{key[-1]}" for key in table.video]
    assert pd.read_csv("a.csv").name[0].startswith("'=")
    assert "<h4>video_1: =&lt;b&gt;1</h4>" in Path("a.html").read_text()
    assert "=<b>" in cli("compare", "constant", "position", "--protocol", own)[0]


@pytest.mark.parametrize("share", [0.1, 0.5])
def test_finished_summaries_give_their_length_and_rank_only_within_budget(own, share):
    frames = {key: video.n_frames for key, video in read_videos(Path("own.h5")).videos.items()}
    summaries = {key: [int(frame < share * count) for frame in range(count)] for key, count in frames.items()}
    Path("theirs.json").write_text(json.dumps(summaries))
    table = vsbench.score("theirs.json", "theirs", own)
    assert f"finished summaries, which keep {share:.0%}"[:-1] in table.notes[0]
    assert table["rank"].isna()[0] == ("over the budget" in table.notes[0]) == (share > 0.15)
