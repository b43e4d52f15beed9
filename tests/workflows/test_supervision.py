"""Validation and supervision: who sees which labels, and how their rows are marked."""

import json
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import h5py
import numpy as np
import pytest

import vsbench
from vsbench import Checkpoint, Method, Rule, UserError
from vsbench.store.folder import Store

SPLIT = {
    "train_keys": ["video_1", "video_2"],
    "val_keys": ["video_3", "video_4"],
    "test_keys": ["video_5", "video_6"],
}
SECOND = {"train_keys": ["video_1"], "val_keys": ["video_4"], "test_keys": ["video_5"]}


@dataclass(frozen=True)
class Config:
    delta: float = 0.5


def load(weights, config, context):
    return Checkpoint(lambda video: config.delta + video.features @ weights["w"], weights=weights)


def guess(train, config, context):
    assert not context.labels
    for _ in range(8):
        yield load({"w": np.random.randn(8)}, config, context)


def regress(train, config, context):
    features, labels = np.concatenate([each.features for each in train]), np.concatenate(context.labels)
    for ridge in (100, 1, 0.01):
        w = np.linalg.solve(features.T @ features + ridge * np.eye(8), features.T @ labels)
        yield load({"w": w}, config, context)


PLAIN = Method("plain", guess, Config)
TUNED = Method("tuned", guess, Config, select=Rule("validation"), load=load)
TAUGHT = Method("taught", regress, Config, select=Rule("validation"), load=load, supervised=True)


@pytest.fixture
def split(own):
    Path("split.json").write_text(json.dumps(SPLIT))
    Path("split.toml").write_text('data = "own.h5"\nsplits = "split.json"\nseeds = 2\n')
    return "split.toml"


def scrambled(keys):
    shutil.copy("own.h5", name := f"{keys[0]}.h5")
    with h5py.File(name, "a") as file:
        for key in keys:
            for field in ("user_summary", "user_scores", "gtscore"):
                file[key][field][...] = np.random.default_rng(0).permuted(file[key][field][()], axis=-1)
    return name


def jobs(runs):
    """Everything that each method's jobs predicted and reported, by their ids."""
    store, found = Store.at(runs), {}
    for request in store.requests()[0]:
        for job in request.jobs:
            result = store.read(job)
            found.setdefault(request.method, {})[job.id] = (
                [p.tolist() for p in result.predictions],
                result.stats,
            )
    return found


def test_each_part_s_labels_reach_only_those_who_declare_them(split):
    Path("split.json").write_text(json.dumps([SPLIT, SECOND]))
    Path("sweep.toml").write_text(
        'extends = "split.toml"\n[delta]\nrule = "validation"\nvalues = [0.1, 0.9]\n'
    )

    def outcome(data, protocol=split):
        table = vsbench.run([PLAIN, TUNED, TAUGHT], protocol, data, seeds=1, runs=f"{protocol}-{data}-runs")
        return jobs(f"{protocol}-{data}-runs"), table.set_index("method").sort_index()

    for protocol in ("sweep.toml", split):
        stored, table = outcome("own.h5", protocol)
        again, other = outcome(scrambled(SPLIT["test_keys"]), protocol)
        choices = ["chosen_epochs", "chosen_deltas", "labels"]
        assert again == stored
        assert table[choices].equals(other[choices])
        assert (table.f_score != other.f_score).all()
        assert table.labels.tolist() == [
            "none" if protocol == split else "validation",
            "training",
            "validation",
        ]
    for part, changed in {"val_keys": {"tuned", "taught"}, "train_keys": {"taught"}}.items():
        again, _ = outcome(scrambled(SPLIT[part]))
        assert {name for name in stored if stored[name] != again[name]} == changed
        assert not any(stored[name].keys() & again[name].keys() for name in changed)


def test_scrambling_one_folds_test_labels_changes_nothing_there_though_other_folds_train_on_them(own):
    """The stream is the dataset's own file, so it holds the labels too."""
    own.write_text('data = "own.h5"\nfolds = 3\nseeds = 1\nvalidation = 0.3')
    for runs, data in enumerate(["own.h5", scrambled(["video_3", "video_6"])]):  # fold 2 runs last
        options = {"settings": {"epochs": 3}, "streams": {"text": data}, "jobs": 1}
        table = vsbench.run(["vasnet", "trsum-plus"], own, data, runs=str(runs), **options)
        assert table[["streams", "labels"]].values.tolist() == [["text", "none"], ["", "training"]]
    first, second = jobs("0"), jobs("1")
    assert first["trsum-plus"] == second["trsum-plus"]
    same = [
        ours == theirs for ours, theirs in zip(first["vasnet"].items(), second["vasnet"].items(), strict=True)
    ]
    assert same == [False, False, True]


def test_the_checkpoint_with_the_best_validation_f_counts_and_is_the_one_kept(split):
    row = vsbench.run(TUNED, split, seeds=1, keep_weights=True)
    Path("held.toml").write_text('data = "own.h5"\nfolds = [[3, 4]]\n')
    videos = vsbench.load_dataset(split).items
    np.random.seed(0)
    weights = np.random.randn(8, 8)
    scores = {key: (0.5 + weights @ videos[key].features.T).astype("f") for key in SPLIT["val_keys"]}
    curve = vsbench.evaluate(scores, "held.toml").groupby("checkpoint").f_score.mean()
    assert 0 < curve.argmax() < 7
    assert row.chosen_epochs[0] == str(curve.argmax())
    assert vsbench.curves("tuned").query("curve == 'validation_score'").value.tolist() == pytest.approx(
        list(curve)
    )
    model = vsbench.load_model(vsbench.export("tuned", "model.safetensors"))
    assert np.array_equal(model.weights["w"], weights[curve.argmax()])
    assert model.card.labels == "validation"


def test_only_rows_that_saw_no_label_rank_and_any_two_can_be_tested(split, cli):
    vsbench.run([TAUGHT, TUNED, PLAIN], split)
    table = vsbench.compare(["taught", "tuned", "plain"], out=["board.md"])
    assert table.labels.tolist() == ["none", "validation", "training"]
    assert table["rank"].notna().tolist() == [True, False, False]
    assert "taught (training labels)" in Path("board.md").read_text()
    vsbench.table(["taught", "plain"], out="paper.md")
    assert "Supervised" in Path("paper.md").read_text()
    assert "Paired: plain minus taught" in cli("compare", "plain", "taught")[0]

    copy = vsbench.score(vsbench.export("taught", "taught.h5"), "copy", split)
    assert copy.labels[0] == "training"
    assert (
        vsbench.score(vsbench.export("plain", "plain.h5"), "theirs", split, labels="test").labels[0] == "test"
    )


def test_without_validation_videos_the_last_checkpoint_counts(own):
    table = vsbench.run([TUNED, TAUGHT], own, seeds=1)
    assert table.labels.tolist() == ["none", "training"]
    assert table.chosen_epochs.tolist() == ["7 | 7", "2 | 2"]
    assert table.notes.str.contains("no validation videos").all()


def test_a_methods_own_validation_score_chooses_nothing(own):
    def fit(train, config, context):
        for epoch in range(3):
            yield replace(load({"w": np.full(8, epoch)}, config, context), stats={"validation_score": -epoch})

    method = Method("boastful", fit, Config, select=Rule("validation"), load=load)
    assert vsbench.run(method, own, seeds=1).chosen_epochs.item() == "2 | 2"
    assert vsbench.train(method, "own.h5", "model.safetensors").card.checkpoint == 2


def test_the_label_free_rule_falls_back_where_nothing_trains(own):
    def fit(train, config, context):
        yield load({"w": np.ones(8)}, config, context)

    own.write_text('data = "own.h5"\nfolds = 2\n[delta]\nrule = "label-free"\nvalues = [0.1, 0.5, 0.9]')
    row = vsbench.run(Method("still", fit, Config), own, seeds=1).iloc[0]
    assert row.chosen_deltas == "0.5 | 0.5"
    assert "in 2 of 2 runs training didn't move" in row.notes


def test_a_supervised_method_gets_its_training_videos_gtscore_as_stored(own):
    def fit(train, config, context):
        with h5py.File("own.h5") as file:
            stored = {len(group["gtscore"]): group["gtscore"][()] for group in file.values()}
        assert len(stored) == 6
        for video, labels in zip(train, context.labels, strict=True):
            assert labels.dtype == np.float32
            assert np.array_equal(labels, stored[video.steps])
        yield Checkpoint(lambda video: np.ones(video.steps))

    vsbench.run(Method("mine", fit, supervised=True), own)
    assert vsbench.train(TAUGHT, "own.h5", "model.safetensors").card.labels == "training"
    with h5py.File("own.h5", "a") as file:
        del file["video_2/gtscore"]
    with pytest.raises(UserError, match=r"video_2.*`gtscore` is missing"):
        vsbench.run(TAUGHT, own)


def test_check_gives_a_supervised_method_labels():
    def fit(train, config, context):
        assert [len(each) for each in context.labels] == [video.steps for video in train]
        yield Checkpoint(lambda video: np.ones(video.steps))

    assert not any(vsbench.check(Method("mine", fit, supervised=True)).values())


def test_validation_videos_come_out_of_the_training_videos(own):
    Path("held.toml").write_text('extends = "own.toml"\nvalidation = 0.3\n')
    assert vsbench.load_dataset("held.toml").folds[0] == vsbench.Fold(
        ["video_2", "video_6"], ["video_1", "video_3", "video_5"], ["video_4"]
    )
    Path("held.toml").write_text('data = "own.h5"\nfolds = [{test = [1, 2], validation = [3]}]\n')
    assert vsbench.load_dataset("held.toml").folds[0].train == ["video_4", "video_5", "video_6"]


@pytest.mark.parametrize(
    ("key", "message"), [("video_5", "validation and test"), ("video_1", "train and validation")]
)
def test_validation_videos_overlap_no_others(split, key, message):
    Path("split.json").write_text(json.dumps(SPLIT | {"val_keys": [key]}))
    with pytest.raises(UserError, match=message):
        vsbench.run(PLAIN, split)
