import json
from pathlib import Path

import h5py
import numpy as np
import pytest

import vsbench
from clips import picture, write_clip, write_pictures
from tiny_models import save_image_model, save_sentence_model
from vsbench import Context
from vsbench.core.models import Model
from vsbench.core.registry import get_method
from vsbench.core.settings import configure
from vsbench.fitting.checkpoints import fit_chosen
from vsbench.io.arrays import unit_length
from vsbench.io.tensor_files import read_tensors, write_tensors
from vsbench.media.decode import Clip
from vsbench.media.embed import Backbone
from vsbench.summarization.datasets.features import read_videos


@pytest.fixture
def folder():
    Path("videos").mkdir()
    write_clip("videos/clip 2.mp4", 6, sound=None)
    write_clip("videos/clip 10.mkv", 4, sound=None)
    return Path("videos")


@pytest.fixture
def embedded(monkeypatch):
    """The clips that get embedded. One called stop interrupts the run, the first time."""
    names, embed = [], Backbone.embed_clip

    def spy(self, clip, picks):
        names.append(clip.path.stem)
        if names[-1] == "stop" and names.count("stop") == 1:
            raise KeyboardInterrupt
        return embed(self, clip, picks)

    monkeypatch.setattr(Backbone, "embed_clip", spy)
    return names


def test_extract_writes_the_standard_layout_past_a_bad_video(cli, folder):
    (folder / "clip 3.mp4").write_text("broken")
    assert "clip 3.mp4" in cli("data", "extract", folder, "--out", "mine.h5", status=1)[1]
    with h5py.File("mine.h5") as file:
        assert file.attrs["backbone"] == "resnet18.a1_in1k"
        assert [group["video_name"][()] for group in file.values()] == [b"clip 2", b"clip 10"]
        first = file["video_1"]
        assert (first["features"].shape, first["n_frames"][()], first["fps"][()]) == ((12, 512), 150, 25)
        assert first["picks"][:3].tolist() == [0, 12, 25]
        assert len(first["change_points"]) == 6  # one a second, as the clip is so short
        assert first["n_frame_per_seg"][()].sum() == 150
    assert "No problems" in cli("data", "check", "mine.h5")[0]


def test_extract_resumes_and_notices_a_changed_video(cli, folder, embedded):
    write_clip(folder / "stop.mp4", 2, sound=None)
    cli("data", "extract", folder, "--out", "mine.h5", status=130)
    assert not Path("mine.h5").exists()
    for _ in range(2):
        cli("data", "extract", folder, "--out", "mine.h5")
    assert embedded == ["clip 2", "clip 10", "stop", "stop"]
    write_clip(folder / "clip 2.mp4", 3, sound=None)
    cli("data", "extract", folder, "--out", "mine.h5")
    assert [video.n_frames for video in read_videos(Path("mine.h5")).videos.values()] == [75, 100, 50]
    with h5py.File("mine.h5", "a") as file:
        file["video_1/user_summary"] = np.ones((1, 75))
    assert "lose its labels" in cli("data", "extract", folder, "--out", "mine.h5", "--shots", 3, status=2)[1]


def _frames_by_name(path):
    with h5py.File(path) as file:
        return {name: (each["video_name"][()].decode(), len(each["picks"])) for name, each in file.items()}


def test_a_renamed_video_keeps_its_group_even_if_another_takes_its_name(cli, folder, embedded):
    cli("data", "extract", folder, "--out", "mine.h5")
    (folder / "clip 2.mp4").rename(folder / "holiday.mp4")
    cli("data", "extract", folder, "--out", "mine.h5")
    assert _frames_by_name("mine.h5") == {"video_1": ("holiday", 12), "video_2": ("clip 10", 8)}
    (folder / "holiday.mp4").rename(folder / "trip.mp4")
    write_clip(folder / "holiday.mp4", 1, sound=None)
    (folder / "trip 2.mp4").write_bytes((folder / "holiday.mp4").read_bytes())
    assert "a copy of" in cli("data", "extract", folder, "--out", "mine.h5")[1]
    assert list(_frames_by_name("mine.h5").values()) == [("trip", 12), ("clip 10", 8), ("holiday", 2)]
    assert embedded == ["clip 2", "clip 10", "holiday"]


def test_a_folder_is_read_whatever_its_containers_and_says_what_it_skips(cli):
    Path("videos").mkdir()
    write_clip("videos/a.M2TS", 1, sound="ac3")
    write_clip("videos/b.vob", 2, codec="mpeg2video", sound="mp2")
    write_pictures("videos/c.gif", [picture(n, 0, 160, 96) for n in range(13)], "gif", {}, "rgb8")
    Path("videos/notes.txt").write_text("no video")
    assert "like videos: .txt" in cli("data", "extract", "videos", "--out", "mine.h5")[1]
    assert list(_frames_by_name("mine.h5").values()) == [("a", 2), ("b", 4), ("c", 2)]


def test_with_like_a_corrected_name_moves_the_video(cli):
    with h5py.File("annotated.h5", "w") as file:
        for group, name in (("video_1", "cats"), ("video_2", "dogs")):
            file[f"{group}/picks"], file[f"{group}/features"] = [0, 15], np.eye(2) + len(file)
            file[f"{group}/n_frames"], file[f"{group}/change_points"] = 25, [[0, 24]]
            file[f"{group}/video_name"] = name
    write_clip("cats.mp4", 1, sound=None)
    cli("data", "extract", "cats.mp4", "--out", "new.h5", "--like", "annotated.h5", status=1)
    Path("cats.mp4").rename("dogs.mp4")
    cli("data", "extract", "dogs.mp4", "--out", "new.h5", "--like", "annotated.h5", status=1)
    assert _frames_by_name("new.h5") == {"video_2": ("dogs", 2)}


def test_like_replaces_only_the_features(cli, refused, folder):
    with h5py.File("annotated.h5", "w") as file:
        for name, frames in (("video_1", 100), ("video_2", 151)):
            file[f"{name}/picks"] = picks = np.arange(0, frames, 15)
            file[f"{name}/features"] = np.ones((len(picks), 3))
            file[f"{name}/n_frames"], file[f"{name}/change_points"] = frames, [[0, 9], [10, frames - 1]]
            file[f"{name}/user_summary"] = np.eye(2, frames)
        file["video_2/video_name"] = b"Clip_2"
    cli("data", "extract", folder, "--out", "new.h5", "--like", "annotated.h5")
    with h5py.File("annotated.h5") as old, h5py.File("new.h5") as new:
        for name, group in old.items():
            assert new[name]["features"].shape == (len(group["picks"]), 512)
            assert all(
                np.array_equal(new[name][key][()], group[key][()]) for key in group.keys() - {"features"}
            )
    assert "not features from videos" in refused("data", "extract", folder, "--out", "annotated.h5")


def test_a_saved_model_summarizes_and_keeps_to_its_backbone(cli, refused, folder, own):
    cli("data", "extract", folder, "--out", "mine.h5")
    cli("train", "trsum-plus", "--data", "mine.h5", "--out", "model.safetensors")
    command = ["summarize", folder / "clip 2.mp4", "--out", "a.json", "--model"]
    cli(*command, "model.safetensors")
    assert np.ptp(json.loads(Path("a.json").read_text())["steps"]["scores"]) > 0.5
    assert "trained on resnet18" in refused(*command, "model.safetensors", "--backbone", "resnet50.a1_in1k")

    with h5py.File("own.h5", "a") as file:
        del file.attrs["backbone"]
    assert "--backbone" in refused("train", "trsum-plus", "--data", "own.h5", "--out", "other")
    cli("train", "trsum-plus", "--data", "own.h5", "--out", "other", "--backbone", "resnet18.a1_in1k")
    assert "8-d features" in refused(*command, "other")


def test_a_runs_own_model_summarizes_a_video_from_python(folder):
    assert vsbench.extract(str(folder), "clips.h5") == 0
    with h5py.File("clips.h5", "a") as file:
        del file.attrs["backbone"]
        for group in file.values():
            group["user_summary"] = np.ones((1, group["n_frames"][()]))
    Path("clips.toml").write_text('data = "clips.h5"\nfolds = 2\nranks = false\n')
    vsbench.run("trsum-plus", "clips.toml", keep_weights=True, debug=True)
    model, clip = (
        vsbench.load_model(vsbench.export("trsum-plus", "m.safetensors", fold=1)),
        folder / "clip 2.mp4",
    )
    with pytest.raises(vsbench.UserError, match="--backbone"):
        vsbench.summarize(clip, model=model)
    summary = vsbench.summarize(clip, "a.json", model=model, backbone="resnet18.a1_in1k")
    assert json.loads(Path("a.json").read_text())["steps"]["scores"] == model(summary.video).tolist()


def test_train_saves_the_checkpoint_that_the_rule_chooses(cli, own):
    cli("train", "casum", "--data", "own.h5", "--out", "model", "--set", "epochs=40", "--set", "lr=0.05")
    videos, method = list(read_videos(Path("own.h5")).videos.values()), get_method("casum")
    config = configure(method, {"epochs": 40, "lr": 0.05})
    chosen = fit_chosen(method, videos, config, Context(), lambda each: each.predict(videos[0]))
    number, expected = chosen
    model = Model(Path("model"), "summary")
    assert 20 <= model.card.checkpoint == number < 40
    assert np.array_equal(model.restore(Context()).predict(videos[0]), expected)


def test_unusable_models_are_refused(cli, refused, own):
    cli("train", "trsum-plus", "--data", "own.h5", "--out", "model")
    weights, about = read_tensors(Path("model"))
    write_tensors(Path("future"), weights, about | {"format": "99"})
    Path("cut").write_bytes(Path("model").read_bytes()[:-9])
    for name, cause in {"future": "Upgrade", "cut": "damaged", "own.h5": "not a safetensors"}.items():
        assert cause in refused("summarize", "talk.mp4", "--out", "a.json", "--model", name)
    assert "no weights" in refused("train", "contrastive", "--data", "own.h5", "--out", "other")
    assert "no name for a model" in refused("train", "trsum-plus", "--data", ".", "--out", "own.h5")


@pytest.mark.parametrize("kind", ["siglip", "dinov2", "vit"])
def test_a_transformers_model_gets_its_own_preprocessing(cli, kind):
    model, processor = save_image_model(kind, kind)
    write_clip("clip.mp4", 2, sound=None)
    cli("data", "extract", "clip.mp4", "--out=mine.h5", f"--backbone={kind}", "--precision=float32")
    found = read_videos(Path("mine.h5"))
    (video,) = found.videos.values()
    pixels = processor(Clip.open(Path("clip.mp4")).stills(video.picks / 25), return_tensors="pt")
    if kind == "vit":
        expected = model.vit(**pixels).last_hidden_state[:, 0]
    else:
        expected = getattr(model, "vision_model", model)(**pixels).pooler_output
    assert found.backbone == kind
    assert video.features == pytest.approx(unit_length(expected.detach().numpy()), abs=1e-5)


def test_a_model_that_takes_no_pictures_is_refused(refused):
    save_sentence_model("text")
    write_clip("clip.mp4", 2, sound=None)
    assert "Can't load the backbone text" in refused(
        "data", "extract", "clip.mp4", "--out=a.h5", "--backbone=text"
    )
