"""The leaderboard: what shares a table, what ranks, and what counts as current."""

import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

import vsbench
from vsbench.store.folder import Store
from vsbench.summarization.datasets.demo import write_demo

NOISE = """
    @dataclass(frozen=True)
    class Config:
        delta: float = 0.5

    def fit(train, config, context):
        rng = np.random.default_rng([context.seed, int(10 * config.delta)])
        for loss in (3, 1, 2):
            yield Checkpoint(lambda video: rng.random(video.steps), {"loss": loss})
"""
REFERENCES = {"random", "constant", "position", "short-shots", "early", "blind", "human"}


def test_references_are_there_unasked_and_once(cli, own):
    vsbench.run(["contrastive", "random"], own, seeds=1)
    table = vsbench.compare().set_index("method")
    assert sorted(table.index) == sorted(REFERENCES | {"contrastive"})
    assert table["rank"].isna().tolist() == [False] * 7 + [True]
    assert (table.f_low <= table.f_score).all()
    assert max(map(len, cli("compare")[0].splitlines())) <= 80


def test_sd_oracle_and_the_methods_own_rule(plugin, own):
    plugin(NOISE, arguments='Config, select=Rule("least", "loss")')
    row = vsbench.run("mine", own).iloc[0]
    assert row.chosen_epochs == "1 1 | 1 1"
    store = Store.at("runs")
    request, curves = store.requests()[0][0], np.empty((2, 2, 3))
    for job in request.jobs:
        scores = dict(zip(request.tests[job.fold], store.read(job).predictions, strict=True))
        curves[job.fold, job.seed] = (
            vsbench.evaluate(scores, own, folds=[job.fold]).groupby("checkpoint").f_score.mean()
        )
    assert row.f_score == pytest.approx(curves[..., 1].mean())
    assert row.f_sd == pytest.approx(curves[..., 1].std(1, ddof=1).mean())
    assert row.f_oracle == pytest.approx(curves.max(2).mean())


def test_a_delta_chosen_on_test_labels_says_so_and_never_ranks(cli, plugin, own):
    plugin(NOISE, arguments="Config")
    Path("sweep.toml").write_text(
        'extends = "own.toml"\n[delta]\nrule = "per-fold"\nvalues = [0.3, 0.5, 0.7]\n'
    )
    fixed = vsbench.run("mine", own)
    out, err = cli("run", "mine", "--protocol", "sweep.toml")
    assert "8 jobs to run, 4 already" in err
    assert "mine (test labels)" in out
    table = vsbench.compare(protocol="sweep.toml").set_index("method")
    assert table.labels.tolist() == ["none"] * 7 + ["test"]
    assert table.loc[["mine"], "rank"].isna().all()
    assert table.f_score["mine"] > fixed.f_score[0]
    for suffix in ("csv", "json", "md", "tex", "html"):
        vsbench.compare("mine", "sweep.toml", out=f"board.{suffix}")
        assert "delta chosen on test labels" in Path(f"board.{suffix}").read_text()


def test_a_row_on_fewer_folds_does_not_rank_among_the_others(own):
    vsbench.run("contrastive", own, folds=[0])
    assert set(vsbench.compare().folds) == {1}
    vsbench.run("contrastive", own, settings={"smoothing": 3})
    table = vsbench.compare()
    assert set(table.folds[table["rank"].notna()]) == {2}


def test_two_rows_get_a_paired_difference(cli, own):
    vsbench.run("contrastive", own)
    table = vsbench.compare(["position", "contrastive"]).set_index("method")
    pair = table.attrs["paired"][0]
    assert pair["difference"] == pytest.approx(table.f_score["position"] - table.f_score["contrastive"])
    out, _ = cli("compare", "position", "contrastive")
    assert f"differ most in F on {max(pair['by_item'], key=lambda key: abs(pair['by_item'][key]))}" in out
    videos = vsbench.compare("contrastive", per_video=True)
    assert videos.f_score.mean() == pytest.approx(table.f_score["contrastive"])


def test_published_rows_are_marked_and_unranked(cli, standard):
    standard("tvsum")
    command = ["compare", "human", "--data", "tvsum.h5", "--published", "--protocol"]
    assert "TR-SUM (quoted)" in cli(*command, "tvsum-5fold")[0]
    assert "quoted" not in cli(*command, "tvsum-dev")[0]
    vsbench.run("constant", "tvsum-5fold", "tvsum.h5", seeds=1)
    table = vsbench.compare("constant", published=True).set_index("method")
    assert table.loc["TR-SUM", ["kind", "protocol", "f_score", "tau"]].tolist() == [
        "quoted",
        "quoted",
        62.3,
        0.092,
    ]
    assert table["rank"].count() == 1


def test_different_data_never_share_a_table(own):
    write_demo(Path("other.h5"), videos=6, shots=14, dim=8, seed=1)
    for data in ("own.h5", "other.h5"):
        vsbench.run("contrastive", own, data, seeds=1)
    assert vsbench.compare().groupby("data").size().tolist() == [8, 8]
    assert len(vsbench.compare(data="other.h5")) == 8


def test_an_edited_plugin_is_marked_then_replaced(cli, plugin, own):
    plugin(NOISE, arguments="Config")
    old = vsbench.run("mine", own).f_score[0]
    plugin(NOISE.replace("10 *", "20 *"), arguments="Config")
    table = vsbench.compare("mine")
    assert (table.f_score[0], table.notes[0]) == (old, "made by older code")
    assert "4 jobs to run" in cli("run", "mine", "--protocol", own)[1]
    table = vsbench.compare("mine")
    assert table.notes.tolist() == [""]
    assert table.f_score[0] != old


@pytest.mark.parametrize("field", ["features", "change_points"])
def test_edited_inputs_blank_the_row_until_it_is_run_again(cli, own, field):
    vsbench.run("contrastive", own, seeds=1)
    with h5py.File("own.h5", "a") as file:
        array = file[f"video_1/{field}"]
        array[:2] = array[:2] + np.array([[0, 1], [1, 0]]).repeat(array.shape[1] // 2, 1)
    for data in (None, "own.h5"):
        table = vsbench.compare("contrastive", data=data)
        assert table.f_score.isna().all()
        assert "data has changed" in table.notes[0]
    assert "2 jobs to run" in cli("run", "contrastive", "--protocol", own, "--seeds", 1)[1]
    assert vsbench.compare("contrastive").f_score.notna().tolist() == [True]


def test_edited_labels_and_protocols_are_followed_without_training(cli, own):
    old = vsbench.run("contrastive", own, seeds=1).f_score[0]
    with h5py.File("own.h5", "a") as file:
        file["video_1/user_summary"][...] = 1
    assert vsbench.compare("contrastive").f_score[0] != old
    own.write_text(own.read_text() + 'reduction = "max"\n')
    assert "another version of own: contrastive" in cli("compare", "--protocol", own)[1]
    assert "0 jobs to run" in cli("run", "contrastive", "--protocol", own, "--seeds", 1)[1]


def test_folders_merge_by_copying_and_data_may_move(refused, own):
    shutil.copy("own.h5", "elsewhere.h5")
    whole = vsbench.run("contrastive", own, runs="whole")
    vsbench.run("contrastive", own, folds=[0])
    vsbench.run("contrastive", own, "elsewhere.h5", folds=[1], runs="theirs")
    shutil.copytree("theirs", "runs", dirs_exist_ok=True)
    Path("elsewhere.h5").unlink()
    assert vsbench.compare("contrastive").f_score.tolist() == whole.f_score.tolist()
    Path("own.h5").rename("moved.h5")
    assert "--data" in refused("compare")
    assert vsbench.compare("contrastive", data="moved.h5").f_score.tolist() == whole.f_score.tolist()


def test_mistakes(refused, own):
    assert "Nothing has been run" in refused("compare")
    vsbench.run("contrastive", own, seeds=1)
    assert "Did you mean 'contrastive'?" in refused("compare", "contrastiv")
    assert ".csv" in refused("compare", "--out", "board.xlsx")


def test_a_reference_that_fails_is_reported_and_hides_no_other_row(cli, plugin, own):
    plugin("def fit(train, config, context):\n    raise RuntimeError('boom')", arguments="reference=True")
    out, err = cli("compare", "--protocol", own, "--out", "board.csv", status=1)
    assert err.count("RuntimeError: boom") == 4
    assert "4 of the references' jobs failed" in err
    assert "mine: incomplete: 4 of 4 jobs are missing" in out
    assert "short-shots" in Path("board.csv").read_text()
    scores = vsbench.compare(protocol=own).set_index("method").f_score
    assert scores.index[scores.isna()].tolist() == ["mine"]


def test_comparing_and_planning_import_no_torch(own):
    script = f"""
import sys, vsbench
vsbench.run(["trsum", "casum"], {str(own)!r}, dry_run=True)
vsbench.compare(protocol={str(own)!r})
sys.exit("torch" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
