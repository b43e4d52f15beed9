"""run: planning, reuse, settings, and what a method can and can't see."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import h5py
import numpy as np
import pytest

import vsbench
from vsbench.fitting.checkpoints import checkpoints
from vsbench.processes import resources
from vsbench.store.folder import Store

TINY = {"window": 16, "layers": 1, "heads": 2, "generator_epochs": 2, "epochs": 2}


def predictions(runs):
    store = Store.at(runs)
    return {
        job.id: [each.tolist() for each in store.read(job).predictions]
        for request in store.requests()[0]
        for job in request.jobs
    }


def test_a_second_run_does_only_the_missing_jobs(cli, own):
    out, err = cli("run", "random", "--protocol", own, "--seeds", 1, "--folds", 1)
    assert "1 job to run, 0 already" in err
    assert "random: 1 of 2 seeds" in out
    assert "random: 1 of 2 folds" in out
    out, err = cli("run", "random", "--protocol", own)
    assert "3 jobs to run, 1 already" in err
    assert "of 2" not in out
    assert "SYNTHETIC" in out


def test_progress_names_the_fold_stage_epoch_and_loss(cli, own):
    _, err = cli(
        "run",
        "trsum",
        "--protocol",
        own,
        "--seeds",
        1,
        "--folds",
        1,
        *(f"--set={k}={v}" for k, v in TINY.items()),
    )
    assert "fold 1 seed 0: generator 2/2, loss " in err
    assert "\x1b" not in err


def test_neither_labels_nor_job_order_change_a_prediction_or_a_choice(own):
    sweep = own.with_name("sweep.toml")
    sweep.write_text('extends = "own.toml"\nseeds = 1\n[delta]\nrule = "label-free"\nvalues = [0.5, 0.9]\n')
    shutil.copy("own.h5", "scrambled.h5")
    with h5py.File("scrambled.h5", "a") as file:
        for group in file.values():
            for name in ("user_summary", "user_scores"):
                group[name][...] = np.random.default_rng(0).permuted(group[name][()], axis=1)
    first = vsbench.run(["trsum", "casum"], sweep, settings=TINY, runs="a", jobs=2)
    for fold in (1, 0):
        vsbench.run(["casum", "trsum"], sweep, "scrambled.h5", settings=TINY, folds=[fold], runs="b", jobs=1)
    assert predictions("a") == predictions("b")
    tables = [
        each.set_index("method").sort_index()
        for each in (first, vsbench.compare(["casum", "trsum"], runs="b"))
    ]
    choices = ["chosen_deltas", "chosen_epochs"]
    assert tables[0][choices].equals(tables[1][choices])
    assert (tables[0].f_score != tables[1].f_score).all()
    assert len(list(Path("a/stages").iterdir())) == 2  # one generator for each fold, whatever the delta
    assert (first.parameters > 0).all()
    assert (first.multiply_adds > 0).all()


def test_a_method_sees_read_only_arrays_and_nothing_else(plugin, own):
    plugin("""
        def fit(train, config, context):
            assert len(train) == 3
            given = {name for name, each in vars(train[0]).items() if name == "n_frames" or len(each)}
            assert given == {"features", "picks", "n_frames", "shots", "backbones"}
            assert not train[0].features.flags.writeable
            assert "vsbench.summarization.metrics" not in sys.modules
            assert "vsbench.summarization.datasets.labels" not in sys.modules
            yield Checkpoint(lambda video: np.ones(video.steps))
    """)
    assert vsbench.run("mine", own).f_score.notna().all()


def test_a_write_to_the_features_does_not_reach_the_next_job(plugin, own):
    plugin("""
        def fit(train, config, context):
            assert train[0].features.any()
            train[0].features.setflags(write=True)
            train[0].features[:] = 0
            yield Checkpoint(lambda video: np.ones(video.steps))
    """)
    assert vsbench.run("mine", own, jobs=1).f_score.notna().all()


def test_a_grid_applies_to_the_methods_that_have_its_setting(own):
    table = vsbench.run(
        ["contrastive", "constant"], own, settings={"smoothing": "1,2", "neighbours": [0.1, 0.3]}
    )
    assert sorted(table.settings) == [
        "",
        "",
        "neighbours=0.3",
        "neighbours=0.3 smoothing=2.0",
        "smoothing=2.0",
    ]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("trsun --protocol demo", "Did you mean 'trsum'?"),
        ("trsum --protocol tvsum-5fld", "Did you mean 'tvsum-5fold'?"),
        ("trsum --protocol demo --set widht=3", "Did you mean 'width'?"),
        ("random --protocol demo --set width=3", "Unknown setting"),
        ("trsum --protocol demo --set width=12", "multiple of heads"),
        ("trsum --protocol demo --set epochs=-1", "greater than or equal to 0"),
        ("trsum --protocol demo --set lr=inf", "finite"),
        ("trsum --protocol demo --set masking=some", "'dynamic', 'fixed' or 'random'"),
        ("trsum --protocol demo --set width", "KEY=VALUE"),
        ("trsum --protocol tvsum-5fold-per-fold-delta --set delta=0.3", "chooses delta itself"),
        ("trsum --protocol tvsum-5fold", "vsbench data fetch tvsum"),
        ("trsum --protocol tvsum-5fold --data nowhere", "does not exist"),
        ("trsum --protocol demo --folds 3", "folds 0 to 2"),
        ("trsum --protocol demo --folds one", "numbers"),
        ("trsum --protocol demo --seeds 0", "at least one seed"),
        ("trsum --protocol demo --seeds 1000000000", "the limit is 10,000"),
        ("trsum --protocol demo --device gpu", "Did you mean 'cpu'?"),
        ("trsum --protocol demo --slurm partition=main", "time limit"),
        ("trsum --protocol demo --folds 0 --folds 1", "--folds takes one value"),
        ("trsum --protocol demo --protocol tvsum-5fld", "Did you mean 'tvsum-5fold'?"),
        ("lead --protocol demo", "for the titles task"),
    ],
)
def test_mistakes_are_refused_before_anything_is_stored(refused, words, message):
    assert message in refused("run", *words.split())
    assert not Path("runs").exists()


@pytest.mark.parametrize(("folder", "status"), [("requests", 2), ("jobs", 2), ("logs", 1)])
def test_a_folder_that_cant_be_written_is_an_error(cli, own, folder, status):
    Path("runs").mkdir()
    Path("runs", folder).touch()  # unlike permissions, this stops root too
    assert (
        f"runs/{folder}"
        in cli("run", "constant", "--protocol", own, "--seeds", 1, "--folds", 0, status=status)[1]
    )


def test_dry_run_prints_commands_that_do_the_work(cli, own):
    command = ["run", "contrastive", "--protocol", own, "--seeds", 1, "--set", "smoothing=2"]
    first, second = map(shlex.split, cli(*command, "--dry-run")[0].splitlines())
    assert not Path("runs").exists()
    subprocess.run(first, check=True, cwd="/")
    assert "1 of 2 jobs are missing" in cli("compare", "contrastive")[0]
    assert shlex.split(cli(*command, "--dry-run")[0]) == second
    subprocess.run(second, check=True, cwd="/")
    assert "0 jobs to run" in cli(*command)[1]


def test_threads_and_cards_are_shared_out(monkeypatch):
    monkeypatch.setattr(resources, "cores", lambda: 12)
    monkeypatch.delenv("OMP_NUM_THREADS")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,GPU-ab,7")
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    worker = {"VSBENCH_WORKER": "1", "PYTHONHASHSEED": "0"}
    expected = [{"OMP_NUM_THREADS": "4", "CUDA_VISIBLE_DEVICES": card} for card in ("GPU-ab", "7", "GPU-ab")]
    assert resources.worker_environments(3, [1, 2], "auto", 25) == [each | worker for each in expected]
    assert resources.worker_environments(None, [], "cpu", 1) == [{"OMP_NUM_THREADS": "12"} | worker]
    with pytest.raises(vsbench.UserError, match="CUDA_VISIBLE_DEVICES"):
        resources.worker_environments(None, [3], "auto", 25)


@pytest.mark.parametrize("words", ["--help", "methods", "methods trsum"])
def test_listing_imports_nothing_heavy(words):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "vsbench", *words.split()],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "pandas", "scipy"}


def test_evaluate_agrees_with_the_leaderboard_and_follows_the_labels(own):
    with h5py.File("own.h5") as file:
        scores = {key: np.full(len(group["picks"]), 0.5) for key, group in file.items()}
    one = vsbench.evaluate(scores, own)
    assert list(one.columns) == ["fold", "video", "f_score", "tau", "rho"]
    assert one.f_score.mean() == pytest.approx(vsbench.run("constant", own).f_score[0])

    noise = {key: np.random.default_rng(0).random(len(each)) for key, each in scores.items()}
    both = vsbench.evaluate({key: [scores[key], noise[key]] for key in scores}, own).set_index("checkpoint")
    for checkpoint, alone in enumerate([one, vsbench.evaluate(noise, own)]):
        assert both.loc[checkpoint].iloc[:, 2:].to_numpy() == pytest.approx(alone.iloc[:, 2:].to_numpy())

    with h5py.File("own.h5", "a") as file:
        file["video_1/user_summary"][...] = 1
    assert vsbench.evaluate(scores, own).f_score[0] != one.f_score[0]
    for broken in ([0.5], scores["video_2"] * np.nan, "text"):
        with pytest.raises(vsbench.UserError, match="video_2"):
            vsbench.evaluate(scores | {"video_2": broken}, own)
    del scores["video_2"]
    assert len(vsbench.evaluate(scores, own, folds=[0])) == 3
    with pytest.raises(vsbench.UserError, match="video_2"):
        vsbench.evaluate(scores, own)


def test_a_torch_that_fit_imports_is_seeded_in_a_workers_first_job(cli, plugin, own):
    body = """
    def fit(train, config, context):
        import torch
        drawn = torch.rand(1).item()
        assert drawn == torch.rand(1, generator=torch.Generator().manual_seed(context.seed)).item()
        yield Checkpoint(lambda video: np.full(video.steps, drawn))
    """
    plugin(body)
    assert "failed" not in cli("run", "mine", "--protocol", own, "--jobs", 1)[1]


@pytest.mark.parametrize(("logs", "totals"), [(False, [2, 2, 2]), (True, [2, None, None])])
def test_checkpoints_count_against_epochs_unless_stages_lie_between_them(logs, totals):
    def fit(train, config, context):
        context.log("first", 1)
        for _ in range(3):
            yield vsbench.Checkpoint(len)
            if logs:
                context.log("round", 1)

    steps = []
    context = vsbench.Context(progress=lambda *step: steps.append(step))
    list(checkpoints(vsbench.Method("mine", fit), None, [], SimpleNamespace(epochs=2), context))
    assert [total for stage, _, total, _ in steps if stage == "fit"] == totals
