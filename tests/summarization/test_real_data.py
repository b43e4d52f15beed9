"""Values that an independent evaluator gives on the real datasets, reached through the command line."""

import json
from itertools import product
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

import vsbench
from groups import longer, write_groups
from vsbench.core.protocol_loader import load_protocol
from vsbench.leaderboard.statistics import paired_test
from vsbench.signals import distance_from_ends, unit_range
from vsbench.summarization.datasets.catalog import CATALOG
from vsbench.summarization.datasets.features import read_videos
from vsbench.summarization.datasets.locate import dataset_file
from vsbench.summarization.judge import SummaryJudge

TVSUM = CATALOG["tvsum"].videos
BY_ID = sorted(TVSUM, key=lambda key: TVSUM[key].name)


def board(cli):
    cli("compare", "--out", "board.csv")
    return pd.read_csv("board.csv").set_index("method")


def assert_figures(table, expected):
    """Each figure holds to the digits that are given."""
    for method, figures in expected.items():
        for column, text in zip(("f_score", "tau", "rho", "f_shifted"), figures.split(), strict=False):
            digits = len(text.partition(".")[2])
            assert table.loc[method, column] == pytest.approx(float(text), abs=0.51 * 10**-digits), (
                method,
                column,
            )


def test_tvsum(cli, real):
    where = ["--protocol", "tvsum-5fold", "--data", real / "tvsum"]
    cli("score", real / "predictions/sum_ind", "--name", "sum_ind", *where)
    cli("run", "contrastive", "--seeds", 1, *where)
    table = board(cli)
    expected = {
        "sum_ind": "58.6638 0.0018 0.0017 58.26",
        "constant": "58.874 0.0000 0.0000 58.874",
        "position": "50.36 0.091 0.119 46.3",
        "short-shots": "61.2 0.105 0.134",
        "blind": "60.97 0.124",
        "contrastive": "60.9 0.132 0.175",
        "human": "55.01",
    }
    assert_figures(table, expected)
    assert table.loc["random", "f_score"] == pytest.approx(56.5, abs=3 * 1.3 / 5**0.5)
    assert table.tau_content[["position", "short-shots", "blind", "constant"]].tolist() == [0] * 4
    assert table.tau_content["contrastive"] == pytest.approx(0.080, abs=0.0006)


def test_trsum_plus_beats_every_reference_in_tau_and_one_random_method_rarely_beats_its_copy(cli, real):
    cli("run", "trsum-plus", "--protocol", "tvsum-5fold", "--data", real)
    assert "trsum-plus beats every reference, even the strongest, blind" in " ".join(
        cli("compare")[0].split()
    )

    rng, videos = np.random.default_rng(0), vsbench.load_dataset("tvsum-5fold", real).items
    projections = rng.normal(size=(200, 512))
    scores = {key: 1 / (1 + np.exp(-projections @ video.features.T)) for key, video in videos.items()}
    table = vsbench.evaluate(scores, "tvsum-5fold", real)
    weights = table.groupby("video").size().to_numpy(float)
    for metric, seeds in product(("f_score", "tau"), (3, 5)):
        runs = table.pivot_table(metric, "checkpoint", "video").to_numpy()
        trials = (runs[rng.choice(200, (2, seeds), replace=False)] for _ in range(1000))
        assert np.mean([paired_test(*rows, weights).p_value < 0.05 for rows in trials]) <= 0.07


def test_summe(cli, real):
    for name in ("sum_ind", "mcsf_summe"):
        cli("score", real / "predictions" / name, "--name", name, "--protocol", "summe-5fold", "--data", real)
    table = board(cli)
    expected = {"sum_ind": "45.68", "mcsf_summe": "46.63", "constant": "45.785", "position": "40.5"}
    assert_figures(table, expected | {"short-shots": "48.1", "human": "55.11"})
    assert table.loc["mcsf_summe", "f_oracle"] == pytest.approx(49.58, abs=0.005)
    assert table.tau.isna().all()


@pytest.mark.parametrize(("dataset", "human"), [("tvsum", "53.84 0.177 0.204"), ("summe", "54.33")])
def test_the_annotators_agreement_is_the_published_one(real, dataset, human):
    assert_figures(vsbench.compare("human", f"{dataset}-cv", real).set_index("method"), {"human": human})


@pytest.mark.parametrize(("dataset", "expected"), [("tvsum", "64.164 0.379 0.475"), ("summe", "68.863")])
def test_gtscore(real, dataset, expected):
    with h5py.File(dataset_file(dataset, real)) as file:
        scores = {key: group["gtscore"][()] for key, group in file.items()}
    means = vsbench.evaluate(scores, f"{dataset}-5fold", real).drop(columns="video").mean()
    assert_figures(pd.DataFrame({"gtscore": means}).T, {"gtscore": expected})


@pytest.mark.parametrize(("dataset", "expected"), [("tvsum", "61.04 0.091 0.119"), ("summe", "47.4")])
def test_rescaling_one_ranking_moves_f_and_not_tau(real, dataset, expected):
    videos = read_videos(dataset_file(dataset, real)).videos
    scores = {key: 0.6 + 0.3 * unit_range(distance_from_ends(video)) for key, video in videos.items()}
    means = vsbench.evaluate(scores, f"{dataset}-5fold", real).drop(columns="video").mean()
    assert_figures(pd.DataFrame({"rescaled": means}).T, {"rescaled": expected})


@pytest.mark.parametrize(("dataset", "expected"), [("tvsum", 54.4), ("summe", 40.3)])
def test_random_scores_over_all_videos(real, dataset, expected):
    rng, videos = np.random.default_rng(0), read_videos(dataset_file(dataset, real)).videos
    scores = {key: rng.random((100, video.steps)) for key, video in videos.items()}
    draws = vsbench.evaluate(scores, f"{dataset}-cv", real).groupby("checkpoint").f_score.mean()
    # The expected figure is a mean of as many draws, so the difference has twice the variance.
    assert draws.mean() == pytest.approx(expected, abs=3 * 2**0.5 * draws.sem() + 0.05)


@pytest.mark.parametrize("dataset", ["tvsum", "summe"])
def test_every_stored_summary_and_f_score(real, dataset):
    judge = SummaryJudge(load_protocol(f"{dataset}-5fold"), dataset_file(dataset, real))
    for fold, test in enumerate(judge.tests):
        with h5py.File(real / f"predictions/sum_ind/{dataset}_split{fold}.h5") as file:
            assert set(file) == set(test)
            for key, group in file.items():
                truth, scores = judge.ground_truth[key], group["score"][()][None]
                assert (np.repeat(truth.summary(scores)[0], truth.lengths) == group["machine_summary"]).all()
                assert truth.f_score(scores)[0] == pytest.approx(100 * group["fm"][()], abs=1e-4)


@pytest.mark.parametrize("name", ["vasnet_tvsum.json", "dsnet_tvsum.yml"])
def test_other_groups_splits(real, name):
    table = vsbench.compare("constant", "tvsum-5fold", real, splits=real / "splits" / name, per_video=True)
    assert set(table.splits) == {name}
    assert len(table) == 50
    assert "video_35" in set(table.video[table.fold == 0])


def test_renamed_videos_give_the_same_result(real):
    with h5py.File(dataset_file("summe", real)) as old, h5py.File("renamed.h5", "w") as new:
        for key, group in old.items():
            old.copy(key, new, group["video_name"][()].decode()[::-1])
    assert vsbench.compare("position", "summe-5fold", "renamed.h5").f_score[0] == pytest.approx(
        40.54, abs=0.005
    )


@pytest.fixture(scope="module")
def tvsum(real):
    """TVSum's groups, with just a few of each step's features."""
    with h5py.File(dataset_file("tvsum", real)) as file:
        groups = {key: {name: each[()] for name, each in file[key].items()} for key in TVSUM}
    return {key: group | {"features": group["features"][:, :32]} for key, group in groups.items()}


def short_shots(data, protocol="tvsum-5fold", **options):
    return vsbench.compare("short-shots", protocol, data, **options).iloc[0]


def test_the_catalog_agrees_with_tvsums_annotations(real):
    with h5py.File(real / "tvsum/ydata-tvsum50.mat") as file:
        ids, titles = (
            [bytes(file[each][()].ravel().tolist()).decode().strip('"') for each in file[name][()].ravel()]
            for name in ("tvsum50/video", "tvsum50/title")
        )
    assert [(video.name, video.title) for video in TVSUM.values()] == list(zip(ids, titles, strict=True))


def test_tvsum_as_extraction_scripts_write_it(real, tvsum):
    Path("ydata-tvsum50.mat").symlink_to(real / "tvsum/ydata-tvsum50.mat")
    in_file_order = {
        f"video_{n}": longer(tvsum[k]) | {"video_name": TVSUM[k].name} for n, k in enumerate(BY_ID)
    }
    for name, groups in {"a.h5": in_file_order, "b.h5": {k: longer(v) for k, v in tvsum.items()}}.items():
        row = short_shots(write_groups(name, groups), runs=f"{name}-runs")
        assert (round(row.f_score, 1), round(row.tau, 3)) == (61.2, 0.105)


def test_a_split_in_the_files_own_numbering(tvsum):
    write_groups("tvsum.h5", {f"video_{n}": tvsum[key] for n, key in enumerate(BY_ID, 1)})
    Path("own.json").write_text(json.dumps([{"train_keys": [*TVSUM][:40], "test_keys": [*TVSUM][40:]}]))
    with pytest.raises(vsbench.UserError, match="both readings"):
        short_shots("tvsum.h5", splits="own.json")
    for numbering, expected in (("file", 57.06), ("standard", 60.82)):
        Path("p.toml").write_text(f'extends = "tvsum-5fold"\nsplits = "own.json"\nnumbering = "{numbering}"')
        assert round(short_shots("tvsum.h5", "p.toml").f_score, 2) == expected


def test_line_and_augmented_splits(real, tvsum):
    data, rng = write_groups("tvsum.h5", tvsum), np.random.default_rng(0)
    assert round(short_shots(data, splits=real / "splits/csta_tvsum.txt").f_score, 2) == 58.88
    with pytest.raises(vsbench.UserError, match="is for SumMe"):
        short_shots(data, splits=real / "splits/dsnet_summe.yml")
    for name in ("ovp", "youtube", "summe"):
        groups = {f"video_{n}": {"features": rng.random((9, 32))} for n in range(1, 51)}
        write_groups(f"eccv16_dataset_{name}_google_pool5.h5", groups)
    assert round(short_shots(data, splits=real / "splits/dsnet_tvsum_aug.yml").f_score, 2) == 61.08


def test_finished_summaries_and_nested_results(tvsum):
    where = ("tvsum-5fold", write_groups("tvsum.h5", tvsum))
    finished = {video.title: (np.arange(video.frames) % 600 >= 510).tolist() for video in TVSUM.values()}
    Path("finished.json").write_text(json.dumps(finished))
    assert round(vsbench.score("finished.json", "theirs", *where).f_score[0], 2) == 15.56
    nested = {f"eccv16_tvsum.h5/{key}": {"machine_scores": group["gtscore"]} for key, group in tvsum.items()}
    assert round(vsbench.score(write_groups("nested.h5", nested), "theirs", *where).f_score[0], 2) == 64.16


def test_the_wrong_dataset_is_named(refused, real):
    assert "is SumMe's file" in refused(
        "run", "random", "--protocol", "tvsum-5fold", "--data", real / "summe"
    )


def test_lead_on_the_lectures(cli, real):
    cli("run", "lead", "--protocol", "titles", "--data", real / "titles/lectures", "--set", "sentences=1,3")
    cli("compare", "--out", "board.json")
    rows = json.loads(Path("board.json").read_text())
    found = {
        row["settings"]: [round(row[name], 2) for name in ("rouge1", "rouge2", "rougeL")] for row in rows
    }
    assert found[""] == [11.70, 5.37, 10.60]
    # The reference figures drop non-ASCII letters, which moves Lead-1's ROUGE-1 in the last digit.
    assert found["sentences=1"] == pytest.approx([9.51, 4.48, 8.89], abs=0.011)
