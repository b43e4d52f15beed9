"""Figures follow the data and labels wherever they are kept, and a video held twice leaks nothing."""

import json
import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

import vsbench

FIRST_COLUMN = "def fit(*_):\n    yield Checkpoint(lambda video: video.features[:, 0])"
READER = """
    from pathlib import Path
    from vsbench import Reader

    def read(path):
        files = path.glob("*/*.npz") if path.is_dir() else map(Path, path.read_text().split())
        return {file.stem: dict(np.load(file)) for file in files}

    @hookimpl
    def vsbench_datasets():
        return [Reader("npz", lambda path: path.stem == "videos", read)]

    def fit(*_):
        yield Checkpoint(lambda video: video.features[:, 0])
"""


@pytest.mark.parametrize("link", ["external", "virtual", "raw"])
def test_labels_in_another_file_are_scored_again_when_they_change(own, link):
    with h5py.File("own.h5", "a") as file, h5py.File("labels.h5", "w") as labels:
        scores = labels["scores"] = file.pop("video_1/user_scores")[()]
        if link == "external":
            file["video_1/user_scores"] = h5py.ExternalLink("labels.h5", "scores")
        elif link == "virtual":
            (layout := h5py.VirtualLayout(scores.shape, scores.dtype))[...] = h5py.VirtualSource(
                labels["scores"]
            )
            file.create_virtual_dataset("video_1/user_scores", layout)
        else:
            file.create_dataset("video_1/user_scores", data=scores, external="labels.raw")
    first, arrays = (
        vsbench.run("early", own).tau.item(),
        vsbench.predictions("early").set_index("video").scores,
    )
    evaluated = vsbench.evaluate(arrays.to_dict(), own).tau[0]
    with h5py.File("labels.h5", "a") as labels:
        labels["scores"][...] = scores[:, ::-1]
    scores[:, ::-1].tofile("labels.raw")
    assert vsbench.compare("early").tau.item() != first
    assert vsbench.evaluate(arrays.to_dict(), own).tau[0] != evaluated


@pytest.mark.parametrize("data", ["videos", "videos.txt"])
def test_features_that_a_reader_finds_elsewhere_train_afresh_when_they_change(plugin, own, data):
    def write(sign):
        with h5py.File("own.h5") as file:
            for key, group in file.items():
                arrays = {name: each[()] for name, each in group.items()}
                np.savez(f"far/{key}.npz", **arrays | {"features": sign * arrays["features"]})

    plugin(READER)
    for folder in ("far", "videos"):
        Path(folder).mkdir()
    Path("videos/linked").symlink_to(Path("far").absolute())
    Path("far/loop").symlink_to(Path("videos").absolute())
    write(1)
    Path("videos.txt").write_text(" ".join(map(str, Path("far").glob("*.npz"))))
    tau = vsbench.run("mine", own, data, seeds=1).tau.item()
    write(-1)
    assert vsbench.status().state.item() == "out of date"
    assert vsbench.run("mine", own, data, seeds=1).tau.item() == pytest.approx(-tau)


def test_a_metric_is_computed_again_when_a_file_or_module_that_it_reads_changes(plugin, site, own):
    site("lab.py", "scale = 1")
    Path("offset.txt").write_text("0")
    body = """
        def fit(*_):
            yield Checkpoint(lambda video: video.picks)

        def value(_):
            from lab import scale
            return scale + int(open("offset.txt").read())

        @hookimpl
        def vsbench_metrics():
            return [__import__("vsbench").Metric("value", value)]
    """
    plugin(body)
    assert vsbench.run("early", own).value.item() == 1
    Path("offset.txt").write_text("10")
    assert vsbench.compare("early").value.item() == 11
    site("lab.py", "scale = 22")
    del sys.modules["lab"]
    assert vsbench.compare("early").value.item() == 32


def test_repaired_labels_outdate_only_rows_that_used_them(plugin, own, cli):
    plugin(FIRST_COLUMN, arguments="supervised=True")
    vsbench.run(["mine", "early"], own, seeds=1)
    with h5py.File("own.h5", "a") as file:
        file["video_1/gtscore"][0] += 0.5
    assert vsbench.status().set_index("row").state.to_dict() == {"mine": "out of date", "early": "finished"}
    assert "the labels that it used changed" in vsbench.compare("mine").notes.item()
    assert "1 job to run" in cli("run", "mine", "early", "--protocol", own, "--seeds", 1)[1]
    assert set(vsbench.status().state) == {"finished"}


def test_a_stream_counts_by_its_features_and_one_of_its_versions_ranks(plugin, own):
    def regenerate(seed):
        with h5py.File("own.h5") as file, h5py.File("text.h5", "w") as stream:
            for key, group in file.items():
                stream[f"{key}/features"] = np.random.default_rng(seed).random((len(group["picks"]), 3))

    plugin(FIRST_COLUMN.replace("features", "streams['text']"), arguments="streams=('text',)")
    for seed in range(3):
        regenerate(seed)
        newest = vsbench.run("mine", own, streams={"text": "text.h5"}, seeds=1).tau.item()
    with h5py.File("text.h5", "a") as stream:
        stream.attrs["remark"] = "no part of the features"
    table = vsbench.compare("mine")
    assert (len(table), table.tau[table["rank"].notna()].tolist()) == (3, [newest])
    assert sorted(vsbench.status().state) == ["finished", "out of date", "out of date"]


@pytest.mark.parametrize("rounded", [False, True])
def test_a_fold_that_tests_a_copy_of_a_training_video_is_refused(own, refused, rounded):
    with h5py.File("own.h5", "a") as file:
        file.copy("video_2", "video_7")
        if rounded:
            file["video_7/features"][...] = file["video_7/features"][()].astype(np.float16)
    assert "video_7: it is a copy of video_2" in vsbench.check_dataset("own.h5")[0][0]
    assert "tests video_7, and learns from its copy video_2" in refused("run", "early", "--protocol", own)
    own.write_text('data = "own.h5"\nfolds = [[2, 7], [1]]')
    assert vsbench.run("early", own).f_score.notna().all()


def test_the_second_released_store_model_and_export_still_open(pytestconfig):
    shutil.copytree(pytestconfig.rootpath / "tests/fixtures/format-2", ".", dirs_exist_ok=True)
    expected = json.loads(Path("expected.json").read_text())
    table = vsbench.compare(list(expected["rows"]), data="synthetic.h5", runs="store").set_index("method")
    for method, figures in expected["rows"].items():
        assert table.loc[method, list(figures)].to_dict() == pytest.approx(figures)
    assert table[["tau_content", "tau_low"]].notna().all(axis=None)
    assert vsbench.score("exported.h5", "copy", "held.toml").tau.item() == pytest.approx(table.tau["vasnet"])
    video = vsbench.load_dataset("held.toml", streams={"text": "text.h5"}).items["video_1"]
    assert vsbench.load_model("model.safetensors")(video) == pytest.approx(expected["scores"], abs=1e-5)
