"""Streams: who gets them, how their rows are named, and which files are refused."""

import json
import shutil

import h5py
import numpy as np
import pytest

import vsbench
from vsbench import Checkpoint, Method, UserError
from vsbench.store.folder import Store

TEXT = {"text": "text.h5"}


def load(weights, config, context):
    def predict(video):
        return (video.streams["text"] if video.streams else video.features) @ weights["mean"]

    return Checkpoint(predict, weights=weights)


def fit(train, config, context):
    assert set(train[0].streams) <= {"text"}
    rows = [video.streams.get("text", video.features) for video in train]
    assert not rows[0].flags.writeable
    assert np.allclose(np.linalg.norm(rows[0], axis=1), 1)
    yield load({"mean": np.concatenate(rows).mean(0)}, config, context)


BOTH = Method("both", fit, load=load, optional_streams=("text",))
WORDS = Method("words", fit, load=load, streams=("text",))


def write_stream(name="text.h5", seed=0):
    rng = np.random.default_rng(seed)
    with h5py.File("own.h5") as own, h5py.File(name, "w") as file:
        for key, group in own.items():
            file[f"{key}/features"] = 3 * rng.random((len(group["features"]), 5))


@pytest.fixture
def own(own):
    write_stream()
    return own


def ids(runs, method):
    return {job.id for each in Store.at(runs).requests()[0] if each.method == method for job in each.jobs}


def test_with_and_without_a_stream_are_two_rows_that_both_rank(own):
    plain = vsbench.run(BOTH, own)
    write_stream("audio.h5", 1)
    with_text = vsbench.run(BOTH, own, streams=TEXT | {"audio": "audio.h5"})
    table = vsbench.compare(["both streams=text", "both"])
    assert sorted(zip(table.settings, table.streams, strict=True)) == [("", ""), ("streams=text", "text")]
    assert sorted(table["rank"]) == [1, 2]
    gap = with_text.f_score[0] - plain.f_score[0]
    assert gap != 0
    assert table.attrs["paired"][0]["difference"] == pytest.approx(gap)
    assert "streams={'text': " in with_text.command[0]
    vsbench.export("both streams=text", "out.json")
    with open("out.json") as file:  # noqa: PTH123
        assert json.load(file)[0]["streams"] == "text"


def test_a_stream_changes_no_job_of_a_method_that_ignores_it(own, cli):
    vsbench.run("constant", own, runs="a", debug=True)
    _, err = cli("run", "constant", "--protocol", own, "--stream", "text=text.h5", "--runs", "b", "--debug")
    assert "run without it" in err
    assert ids("a", "constant") == ids("b", "constant")


def test_a_worker_gets_the_stream_and_its_command_names_it(own, plugin, cli):
    plugin(
        """
        def fit(train, config, context):
            yield Checkpoint(lambda video: video.streams["text"][:, 0])
        """,
        arguments="streams=('text',), deterministic=True",
    )
    words = ["run", "mine", "--protocol", own, "--stream", "text=text.h5", "--jobs", 1]
    assert "--stream text=/" in cli(*words, "--dry-run")[0]
    assert "mine streams=text" in cli(*words)[0]
    with h5py.File("text.h5") as file:
        rows = file["video_1/features"][()]
    found = vsbench.predictions("mine", video="video_1").scores[0]
    assert found == pytest.approx(rows[:, 0] / np.linalg.norm(rows, axis=1))


def test_another_file_for_a_stream_is_another_row(own):
    write_stream("other.h5", 1)
    shutil.copy("text.h5", "copy.h5")
    for name in ("copy.h5", "text.h5", "other.h5"):
        vsbench.run(WORDS, own, streams={"text": name})
    table = vsbench.compare("words")
    assert sorted(table.settings) == ["streams=text:other", "streams=text:text"]
    with pytest.raises(UserError, match="could be"):
        vsbench.predictions("words streams=text")
    write_stream("other.h5", 2)
    assert "other.h5 changed" in vsbench.compare("words streams=text:other").notes[0]


def shorten(file):
    file["video_3/features"] = file["video_3"].pop("features")[:-1]


def other_picks(file):
    file["video_3/picks"] = np.arange(len(file["video_3/features"])) * 15 + 1


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda file: file.pop("video_3"), "lacks video_3"),
        (shorten, "steps for video_3"),
        (other_picks, "`picks` for video_3"),
        (lambda file: file["video_3"].create_dataset("n_frames", data=10**5), "video_3 has 100000 frames"),
        (lambda file: file["video_3/features"].write_direct(np.full((1, 5), np.nan), None, np.s_[:1]), "NaN"),
    ],
)
def test_a_misaligned_stream_is_refused_by_name(own, spoil, message):
    with h5py.File("text.h5", "a") as file:
        spoil(file)
    with pytest.raises(UserError, match=f"stream 'text'.*{message}"):
        vsbench.run(WORDS, own, streams=TEXT)


def test_names_match_a_stream_to_its_videos_and_numbers_never_overrule_them(own):
    before = vsbench.load_dataset(own, streams=TEXT).items
    with h5py.File("own.h5", "a") as data, h5py.File("text.h5", "a") as file:
        for key in data:
            data[key]["video_name"] = file[key]["video_name"] = f"clip {key[-1]}"
        for source, target in [("video_1", "spare"), ("video_2", "video_1"), ("spare", "video_2")]:
            file.move(source, target)
    for key, video in vsbench.load_dataset(own, streams=TEXT).items.items():
        assert np.array_equal(video.streams["text"], before[key].streams["text"])
    with h5py.File("text.h5", "a") as file:
        file["video_3/video_name"][()] = "a stranger"
    with pytest.raises(UserError, match="a stranger"):
        vsbench.load_dataset(own, streams=TEXT)


def test_a_missing_or_misspelt_stream_is_refused(own):
    with pytest.raises(UserError, match="words needs the stream 'text'"):
        vsbench.run(WORDS, own)
    with pytest.raises(UserError, match="Did you mean 'text'"):
        vsbench.run(BOTH, own, streams={"txt": "text.h5"})
    with pytest.raises(ValueError, match="tuple of words"):
        Method("mine", fit, streams="text")


def test_a_model_needs_the_streams_that_it_was_trained_with_and_sees_no_other(own):
    plain, rich = (vsbench.load_dataset(own, streams=each).items["video_1"] for each in (None, TEXT))
    model = vsbench.train(BOTH, "own.h5", "text.safetensors", streams=TEXT)
    assert model(rich).shape == (rich.steps,)
    with pytest.raises(UserError, match="needs the stream 'text'"):
        model(plain)
    with pytest.raises(UserError, match="8-d"):
        model(plain.with_streams({"text": plain.features}))
    model = vsbench.train(BOTH, "own.h5", "plain.safetensors")
    assert np.array_equal(model(rich), model(plain))

    vsbench.run(WORDS, own, streams=TEXT, keep_weights=True, seeds=1, folds=[0])
    kept = vsbench.load_model(vsbench.export("words", "kept.safetensors"))
    assert np.array_equal(kept(rich), vsbench.predictions("words", video="video_1").scores[0])


def test_check_tries_a_method_with_and_without_its_optional_streams():
    def needy(train, config, context):
        yield Checkpoint(lambda video: video.streams["text"][:, 0])

    assert not any(vsbench.check(Method("needy", needy, streams=("text",))).values())
    faults = vsbench.check(Method("needy", needy, optional_streams=("text",)))
    assert "no stream 'text'" in faults["it works without its optional streams"]


@pytest.mark.parametrize("most_held", [0, 2**20])
def test_a_stream_one_value_wide_keeps_its_values(own, monkeypatch, most_held):
    monkeypatch.setattr("vsbench.summarization.datasets.scan.MOST_HELD", most_held)
    with h5py.File("own.h5") as source, h5py.File("loud.h5", "w") as file:
        for key, group in source.items():
            file[f"{key}/features"] = np.arange(len(group["features"]))[:, None] - 30.0
    video = vsbench.load_dataset(own, streams={"loudness": "loud.h5"}).items["video_1"]
    assert video.streams["loudness"][:, 0].tolist() == list(range(-30, video.steps - 30))


def test_a_saved_model_refuses_another_backbone_of_the_same_width(own):
    def name(path, backbone):
        with h5py.File(path, "a") as file:
            file.attrs["backbone"] = backbone
        return vsbench.load_dataset(own, streams=TEXT).items["video_1"]

    video = name("text.h5", "minilm")
    model = vsbench.train(WORDS, "own.h5", "model.safetensors", streams=TEXT)
    assert len(model(video)) == video.steps
    with pytest.raises(UserError, match=r"stream 'text' of minilm \(5-d\), not of e5"):
        model(name("text.h5", "e5"))
    with pytest.raises(UserError, match="trained on synthetic features, and these are clip's"):
        model(name("own.h5", "clip"))
