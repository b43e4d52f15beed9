"""predictions, curves and export: everything that a run stored comes back out."""

import json
import shlex
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vsbench
from vsbench.io.spreadsheets import csv_text, read_csv

FIGURES = ["seeds", "folds", "f_score", "f_sd", "f_shifted", "f_low", "f_high", "tau", "rho"]
DRIFTS = """
    @dataclass
    class Config:
        delta: float = 0.5
        scale: float = 1.0

    def load(weights, config, context, **stats):
        return Checkpoint(lambda video: config.scale * video.features @ weights["w"], stats, lambda: weights)

    def fit(train, config, context):
        context.log("warm-up", 1, loss=7)
        rng = np.random.default_rng([context.seed, train[0].steps, int(10 * config.delta)])
        w = np.zeros(train[0].features.shape[1])
        for loss in (3, 1, 2):
            w += rng.normal(size=len(w))
            yield load({"w": w}, config, context, loss=loss)
"""


@pytest.fixture
def mine(plugin, own):
    """Runs a method that updates its weights in place, and whose rule chooses checkpoint 1 of 0 to 2."""
    plugin(DRIFTS, arguments="Config, select=Rule('least', 'loss'), load=load")
    return lambda protocol=own, debug=True, **options: vsbench.run("mine", protocol, debug=debug, **options)


def test_predictions_are_the_scores_and_summaries_behind_the_row(mine, own):
    row, found = mine().iloc[0], vsbench.predictions("mine")
    assert list(found) == ["seed", "fold", "video", "name", "checkpoint", "scores", "summary"]
    assert (len(found), set(found.checkpoint)) == (12, {1})
    for column in ("scores", "summary"):
        runs = [dict(zip(each.video, each[column], strict=True)) for _, each in found.groupby("seed")]
        assert np.mean([vsbench.evaluate(run, own).f_score for run in runs]) == pytest.approx(row.f_score)

    one = {"fold": 1, "seed": 1, "video": "video_2"}
    last, named = (vsbench.predictions("mine", checkpoint=each, **one).scores.item() for each in ("last", 2))
    assert last.tolist() == named.tolist() != vsbench.predictions("mine", **one).scores.item().tolist()


def test_curves_hold_every_stage_and_the_test_figure(mine, cli):
    row, curves = mine().iloc[0], vsbench.curves("mine")
    losses = curves.query("seed == 1 and fold == 0 and curve == 'loss'")
    assert losses[["stage", "epoch", "value"]].values.tolist() == [
        ["warm-up", 1, 7], ["fit", 0, 3], ["fit", 1, 1], ["fit", 2, 2]
    ]  # fmt: skip
    assert curves.query("selected and curve == 'test_f_score'").value.mean() == pytest.approx(row.f_score)
    cli("export", "mine", "--curves", "--out", "curves.csv")
    pd.testing.assert_frame_equal(pd.read_csv("curves.csv")[curves.columns], curves)
    assert pd.read_csv("curves.csv").command[0].startswith("vsbench run mine")


@pytest.mark.parametrize("suffix", ["h5", "json", "csv"])
def test_an_export_scores_as_its_row_did_and_keeps_its_mark(mine, own, cli, refused, suffix):
    with h5py.File("own.h5", "a") as file:
        file["video_1/video_name"] = '=1+1, "Müller"'
    Path("sweep.toml").write_text('extends = "own.toml"\n[delta]\nrule = "per-fold"\nvalues = [0.2, 0.7]\n')
    for protocol in (own, "sweep.toml"):
        row = mine(protocol)
        cli("export", "mine", "--protocol", protocol, "--out", f"out.{suffix}")
        back = vsbench.score(f"out.{suffix}", "back", protocol, runs="elsewhere")
        same = [*FIGURES, "labels", "chosen_deltas"]
        assert back[same].equals(row[same])
    assert back.labels.item() == "test"
    assert "chosen under sweep" in refused("score", f"out.{suffix}", "--name", "x", "--protocol", own)


def test_finished_summaries_stay_finished(mine, own):
    mine()
    found = vsbench.predictions("mine", seed=0)
    Path("theirs.json").write_text(
        json.dumps({v.video: (v.summary * 1).tolist() for v in found.itertuples()})
    )
    row = vsbench.score("theirs.json", "theirs", own)
    back = vsbench.score(vsbench.export("theirs", "out.csv"), "back", own)
    assert back[[*FIGURES, "notes"]].equals(row[[*FIGURES, "notes"]])


def test_an_export_is_refused_on_other_folds_or_videos(mine, own, refused):
    mine()
    score = ["score", vsbench.export("mine", "out.json"), "--name", "back", "--protocol"]
    Path("three.toml").write_text('extends = "own.toml"\nfolds = 3\n')
    assert "not those that three tests" in refused(*score, "three.toml")
    with h5py.File("own.h5", "a") as file:
        file["video_1/video_name"] = "another"
    assert "no video_1 called" in refused(*score, own)


def test_kept_weights_are_the_selected_checkpoints(mine, own, cli, refused):
    mine(settings={"scale": 2})
    export = ["export", "mine scale=2", "--out", "m.safetensors"]
    assert "--fold among [0, 1]" in refused(*export)
    remedy = shlex.split(refused(*export, "--fold", 1, "--seed", 1).splitlines()[1])
    assert "will train again" in cli(*remedy[1:], "--jobs", 1)[1]
    assert "0 jobs to run" in cli(*remedy[1:])[1]

    cli(*export, "--fold", 1, "--seed", 1)
    model, videos = vsbench.load_model("m.safetensors"), vsbench.load_dataset(own).items
    assert (model.card.checkpoint, model.card.settings["scale"]) == (1, 2)
    for each in vsbench.predictions("mine scale=2", fold=1, seed=1).itertuples():
        assert model(videos[each.video]).tolist() == each.scores.tolist()


def test_another_jobs_weights_are_never_exported(mine):
    mine(keep_weights=True, folds=[0])
    first, second = Path("runs/weights").iterdir()
    contents = first.read_bytes(), second.read_bytes()
    second.write_bytes(contents[0]), first.write_bytes(contents[1])
    with pytest.raises(vsbench.UserError, match="--keep-weights"):
        vsbench.export("mine", "m.safetensors", seed=0)


def test_what_is_not_there_is_met_with_a_list_of_what_is(mine, refused):
    mine(settings={"scale": [1, 2]})
    for words, message in {
        "yours": "Its rows are: 'mine', 'mine scale=2.0'.",
        "mine --fold 2": "Its folds are: 0, 1.",
        "mine --seed 5": "Its seeds are: 0, 1.",
        "mine --fold 0 --video video_2": "Its test videos are: video_1, video_3, video_5.",
        "mine --checkpoint 3": "selected, last, 0 to 2.",
    }.items():
        assert message in refused("export", *words.split(), "--out", "out.json")
    assert "not exported predictions" in refused("export", "mine", "--out", "own.h5")
    assert "among the stored jobs" in refused("export", "mine", "--out", next(Path("runs/jobs").iterdir()))
    Path("other.toml").write_text('extends = "own.toml"\nfolds = 3\n')
    mine("other.toml")
    assert "several tables" in refused("export", "mine", "--out", "out.json")
    assert not Path("out.json").exists()


def test_an_exported_command_repeats_its_row(mine, cli, monkeypatch):
    mine(settings={"scale": -1}, folds=[1], seeds=1)
    row = vsbench.compare("mine", out="board.json").iloc[0]
    assert f"numpy {np.__version__}" in row.versions
    assert (row.device, row.precision) == ("cpu", "auto")
    record = json.loads(vsbench.export(row.method + " " + row.settings, "out.json").read_text())[0]
    assert record["command"] == json.loads(Path("board.json").read_text())[0]["command"] == row.command
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    cli(*shlex.split(row.command)[1:], "--debug")
    assert vsbench.compare("mine").iloc[0][["settings", *FIGURES]].equals(row[["settings", *FIGURES]])


def test_other_tasks_export_their_predictions():
    vsbench.run("lead", "titles-demo", debug=True)
    record = json.loads(vsbench.export("lead", "out.json").read_text())[0]
    assert record["prediction"]["title"] == vsbench.predictions("lead").prediction[0]["title"] != ""


@given(st.lists(st.text("'=+-@ \t\",aé1", min_size=1), min_size=1, max_size=4))
def test_text_survives_a_csv_and_never_starts_a_formula(texts):
    Path("t.csv").write_text(csv_text(pd.DataFrame({"n": 1, "text": texts})))
    assert [each["text"] for each in read_csv(Path("t.csv"))] == texts
    assert not pd.read_csv("t.csv", dtype=str).text.str.match(r"\s*[=+\-@]").any()
