"""Mr.HiSum's own rule for F, and the layouts that it is shipped in. All the data here is synthetic."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy import stats

import vsbench
from benchmarks.synthetic_mrhisum import write_mrhisum
from groups import write_groups
from vsbench import UserError
from vsbench.summarization import judge

FIGURES = ["f_score", "tau", "rho", "map50", "map15"]


@pytest.fixture
def data():
    return write_mrhisum(Path("data"), 8, dim=4, steps=(50, 90))


@pytest.fixture
def groups(data):
    with h5py.File(data) as file:
        found = {key: {name: each[()] for name, each in group.items()} for key, group in file.items()}
    np.savez("scores.npz", **{key: each["features"][:, 0] for key, each in found.items()})
    return found


def test_each_video_has_the_f_that_its_authors_evaluator_gave(real):
    folder = real / "mrhisum-reference"
    scores, wanted = (json.loads((folder / f"{name}.json").read_text()) for name in ("scores", "expected_f"))
    found = vsbench.evaluate(scores, "mrhisum", folder).set_index("video").f_score
    assert found.to_dict() == pytest.approx(wanted, abs=1e-4)  # theirs adds 1e-8 to each divisor
    assert found.mean() == pytest.approx(84.938, abs=5e-4)


@pytest.mark.parametrize(
    ("shots", "kept"),
    [
        # The step after the second shot lifts its mean above the first's.
        ([[0, 3], [3, 6], [6, 19]], [3, 4, 5]),
        # Where ends are inclusive, each shot is a step short, so the later ones move forward.
        ([[0, 2], [3, 6], [7, 19]], [2, 3, 4]),
    ],
)
def test_a_shot_s_value_includes_its_end_and_its_length_does_not(shots, kept):
    scores = np.array([0.4] * 3 + [0.3] * 3 + [1] + [0] * 13)
    truth = np.isin(np.arange(20), kept)
    group = {"gt_summary": truth, "gtscore": np.arange(20) % 7, "change_points": shots}
    write_groups("mr_hisum.h5", {"video_1": group, "video_2": group})
    Path("mr_hisum_split.json").write_text('{"train_keys": ["video_2"], "test_keys": ["video_1"]}')
    row = vsbench.evaluate({"video_1": scores}, "mrhisum", "mr_hisum.h5").iloc[0]
    ranks = [each(scores, group["gtscore"]).statistic for each in (stats.kendalltau, stats.spearmanr)]
    assert [row.f_score, row.tau, row.rho] == pytest.approx([100, *ranks])


def test_labels_alone_and_triplesumm_s_files_give_the_same_figures(data, groups):
    wanted = vsbench.score("scores.npz", "theirs", "mrhisum", data, runs="whole")[FIGURES]
    assert wanted.notna().all(axis=None)
    Path("apart").mkdir()
    names = {"gt_score": "gtscore", "gt_summary": "gt_summary", "change_points": "change_points"}
    write_groups("apart/mrhisum_gt.h5", {k: {a: v[b] for a, b in names.items()} for k, v in groups.items()})
    shutil.copy("data/mr_hisum_split.json", "apart/mrhisum_split.json")
    Path("apart/mosu_split.json").write_text("another dataset's")
    assert vsbench.score("scores.npz", "theirs", "mrhisum", "apart")[FIGURES].equals(wanted)
    with pytest.raises(UserError, match="YouTube-8M"):
        vsbench.run("contrastive", "mrhisum", "apart")

    for kind, sign in (("visual_inceptionv3", 1), ("text_roberta", -1)):
        with h5py.File(f"apart/mrhisum_feat_{kind}.h5", "w") as file:
            file.update({key: sign * each["features"] for key, each in groups.items()})
    assert vsbench.compare("theirs")[FIGURES].equals(wanted)
    streams = {"text": "apart/mrhisum_feat_text_roberta.h5"}
    dataset = vsbench.load_dataset("mrhisum", "apart", streams=streams)
    video = dataset.items["video_1"]
    assert dataset.features == "mrhisum_feat_visual_inceptionv3 (4-d)"
    assert np.array_equal(video.features, vsbench.load_dataset("mrhisum", data).items["video_1"].features)
    assert np.array_equal(video.streams["text"], -video.features)


def test_its_paper_is_quoted_only_beside_a_split_of_the_authors_size(data, monkeypatch):
    quoted = {"protocol": "mrhisum", "data": data, "published": True}
    assert "NOT STANDARD" in vsbench.compare("early", runs="small", **quoted).table.item()
    monkeypatch.setattr(judge, "MRHISUM_SPLIT", (4, 2, 2))
    assert vsbench.compare("early", runs="standard", **quoted).method.tolist() == ["early", "PGL-SUM"]


def test_a_row_stored_under_the_first_version_joins_today_s_table(data, groups):
    wanted = vsbench.score("scores.npz", "theirs", "mrhisum", data)[FIGURES]
    (path,) = Path("runs/requests").iterdir()
    stored = json.loads(path.read_text()) | {"format": 2}
    stored["protocol"] |= {"version": 1, "ranks": False, "splits_beside": "mr_hisum_split.json"}
    path.write_text(json.dumps(stored))
    assert vsbench.compare("theirs", "mrhisum")[FIGURES].equals(wanted)
