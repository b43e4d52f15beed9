"""Other people's predictions."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest

import vsbench
from vsbench.data.videos import read_videos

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
            key: group["user_summary"][0] * (np.arange(group["n_frames"][()]) % 15 > 0)
            for key, group in file.items()
        }
    write_json("frames.json", frames)
    row = vsbench.score("frames.json", "theirs", own)
    assert row.tau[0] == 0
    assert row.f_score[0] > 30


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
    ]:
        write_json("bad.json", broken, keys)
        assert cause in message("bad.json")
    write_json("good.json", scores)
    np.savez("pickled.npz", video_1=np.array([{}]))
    assert "pickle" in message("pickled.npz")
    assert "both hold fold" in message("good.json", "good.json")
    assert "installed method" in message("good.json", name="random")
    assert not Path("runs").exists()
