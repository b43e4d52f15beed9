"""Other people's predictions."""

import json
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest

import vsbench
from vsbench.store.folder import Store
from vsbench.summarization.datasets.features import read_videos

FOLDS = [["video_1", "video_3", "video_5"], ["video_2", "video_4", "video_6"]]


@pytest.fixture
def scores(own):
    rng = np.random.default_rng(0)
    return {key: rng.random(video.steps, "f") for key, video in read_videos(Path("own.h5")).videos.items()}


def write_json(path, scores, keys=None):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps({key: np.asarray(scores[key]).tolist() for key in keys or scores}, indent=1)
    Path(path).write_text(text, encoding="utf-8-sig", newline="\r\n")


def test_every_format_gives_the_same_row(own, scores):
    write_json("all.json", scores)
    np.savez("frames.npz", **{key: each.repeat(15)[:, None] for key, each in scores.items()})
    for name, field, fold in (("a.h5", "score", 1), ("b.h5", "importance_scores", 0)):
        with h5py.File(name, "w") as file:
            for key in FOLDS[fold]:
                file[f"{key}/{field}"] = scores[key]
    expected = vsbench.evaluate(scores, own)[["f_score", "tau"]].mean().tolist()
    rows = [vsbench.score(paths, "theirs", own) for paths in ("all.json", "frames.npz", ["a.h5", "b.h5"])]
    for row in rows:
        assert [row.f_score[0], row.tau[0]] == pytest.approx(expected)
        assert row.f_shifted[0] == rows[0].f_shifted[0]


def test_scores_that_vary_within_a_step_count_frame_by_frame(own, scores):
    with h5py.File("own.h5") as file:
        frames = {
            key: 0.9 * group["user_summary"][0] * (np.arange(group["n_frames"][()]) % 15 > 0)
            for key, group in file.items()
        }
    write_json("frames.json", frames)
    row = vsbench.score("frames.json", "theirs", own)
    assert row.tau[0] == 0
    assert row.f_score[0] > 30


def test_other_layouts_and_keys(own, scores):
    with h5py.File("own.h5", "a") as file:
        for key, group in file.items():
            group["video_name"] = f"Día {key[-1]}/6"
    write_json("plain.json", scores)
    write_json("titles.json", {f"día_{key[-1]}/6.MP4": each for key, each in scores.items()})
    write_json("paths.json", {f"C:\\data\\own.h5\\{key}": each for key, each in scores.items()})
    write_json("longer.json", {key: [*each.repeat(15), 9] for key, each in scores.items()})
    with h5py.File("nested.h5", "w") as nested, h5py.File("named.h5", "w") as named:
        for number, (key, each) in enumerate(reversed(scores.items()), 1):
            nested[f"own.h5/{key}/machine_scores"] = named[f"video_{number}/score"] = each
            nested[f"other.h5/{key}/machine_scores"] = each[::-1]
            named[f"video_{number}/video_name"] = f"Día {key[-1]}/6"
    files = ["plain.json", "titles.json", "paths.json", "longer.json", "nested.h5", "named.h5"]
    assert len({tuple(vsbench.score(file, "theirs", own).loc[0, ["f_score", "tau"]]) for file in files}) == 1


def test_finished_summaries_are_scored_as_they_are(cli, own):
    with h5py.File("own.h5") as file:
        theirs = {key: group["user_summary"][()] for key, group in file.items()}
    ours = {key: 1 * (np.arange(each.shape[1]) % 100 >= 86) for key, each in theirs.items()}

    def f_score(roll):
        rolled = {key: np.roll(each, len(each) * roll // 21) for key, each in ours.items()}
        return np.mean([200 * (theirs[k] @ s) / (theirs[k].sum(1) + s.sum()) for k, s in rolled.items()])

    write_json("finished.json", ours | {"video_1": [*ours["video_1"], 1]})
    write_json("keyframes.json", {key: each[::15] for key, each in ours.items()})
    for name, reading in (("finished", "Read as finished"), ("keyframes", "Read as scores")):
        assert reading in cli("score", f"{name}.json", "--name", name, "--protocol", own)[1]
    rows = vsbench.compare(out="page.html").set_index("method")
    assert rows.f_score["finished"] == pytest.approx(f_score(0))
    assert rows.f_shifted["finished"] == pytest.approx(np.mean([f_score(j) for j in range(1, 21)]))
    assert np.isnan(rows.tau["finished"])
    assert not np.isnan(rows.tau["keyframes"])

    table = vsbench.evaluate(ours, own)
    assert table.f_score.mean() == pytest.approx(f_score(0))
    assert table.length[0] == ours["video_1"].mean()
    assert not table.over_budget.any()
    assert vsbench.evaluate({key: 1 - each for key, each in ours.items()}, own).over_budget.all()


def test_the_last_epoch_in_numeric_order_counts(own, scores):
    with h5py.File("own.h5") as file:
        best = {key: group["user_summary"][()].mean(0)[::15] for key, group in file.items()}
    for fold, keys in enumerate(FOLDS):
        for epoch, each in ((-1, best), (9, best), (10, scores)):
            write_json(f"run/split{1 - fold}/set_{epoch}.json", each, keys)
    row = vsbench.score("run", "theirs", own)
    assert [row.f_score[0], row.f_oracle[0]] == pytest.approx(
        [vsbench.evaluate(each, own).f_score.mean() for each in (scores, best)]
    )


def test_scoring_a_name_again_replaces_its_row(own, scores):
    write_json("a.json", scores)
    write_json("b.json", {key: -each + 1 for key, each in scores.items()}, FOLDS[0])
    vsbench.score("a.json", "theirs", own)
    newer = vsbench.score("b.json", "theirs", own)
    assert vsbench.compare("theirs").f_score.tolist() == newer.f_score.tolist()
    assert "1 of 2 folds" in newer.notes[0]


def test_faults_are_refused_by_name(refused, own, scores):
    def message(*paths, name="theirs"):
        return refused("score", *paths, "--name", name, "--protocol", own)

    for broken, keys, cause in [
        (scores, [key for key in scores if key != "video_4"], "no scores for video_4"),
        (scores, FOLDS[1][::2], "no scores for video_4"),
        (scores | {"video_4": scores["video_4"][1:]}, None, "video_4 have shape"),
        (scores | {"video_4": scores["video_4"] * np.nan}, None, "video_4 hold NaN"),
        (scores | {"own/video_4": scores["video_4"]}, None, "are both 'video_4'"),
        ({f"SumMe/{key}": each for key, each in scores.items()}, None, "are for SumMe"),
        ({"harbour": scores["video_1"]}, None, "None of its keys (harbour)"),
    ]:
        write_json("bad.json", broken, keys)
        assert cause in message("bad.json")
    write_json("good.json", scores)
    np.savez("pickled.npz", video_1=np.array([{}]))
    assert "pickle" in message("pickled.npz")
    assert "both hold fold" in message("good.json", "good.json")
    assert "installed method" in message("good.json", name="random")
    assert not Path("runs").exists()


def test_an_imported_row_has_no_note_about_seeds(own, scores):
    np.savez("scores.npz", **scores)
    assert vsbench.score("scores.npz", "theirs", own).notes.tolist() == [""]


def test_zeros_and_ones_that_the_first_release_imported_say_to_score_them_again(own, scores):
    np.savez("keyframes.npz", **{key: each > np.median(each) for key, each in scores.items()})
    np.savez("scores.npz", **scores)
    for name in ("keyframes", "scores"):
        assert "`score`" not in vsbench.score(f"{name}.npz", name, own).notes[0]
    store = Store.at("runs")
    for job in (job for request in store.requests()[0] for job in request.jobs):
        store.write(job, replace(store.read(job), provenance={}))  # as that release wrote it
    notes = vsbench.compare(["keyframes", "scores"]).set_index("method").notes
    assert "run `score` on it again" in notes["keyframes"]
    assert not notes["scores"]
    vsbench.score("keyframes.npz", "keyframes", own)
    assert vsbench.compare("keyframes").notes.tolist() == [""]
