"""Mr.HiSum's layout, on synthetic files, and datasets and jobs that are too large to hold."""

import json
import tracemalloc
from pathlib import Path

import h5py
import numpy as np
import pytest

import vsbench
from benchmarks.synthetic_mrhisum import write_mrhisum
from vsbench import Checkpoint, Method, UserError
from vsbench.io.files import digest
from vsbench.store import scores
from vsbench.store.folder import Store
from vsbench.summarization import judge
from vsbench.summarization.datasets import features, scan


@pytest.fixture
def data():
    return write_mrhisum(Path("data"), 12, dim=16, steps=(50, 90))


@pytest.fixture
def make_large(monkeypatch):
    def call():
        monkeypatch.setattr(scan, "MOST_HELD", 0)
        monkeypatch.setattr(judge, "MOST_HELD", 0)
        monkeypatch.setattr(scores, "BLOCK", 700)
        features._read_groups.cache_clear()

    return call


def load(weights, config, context):
    return Checkpoint(lambda video: video.features @ weights["w"], weights=weights)


def fit(train, config, context):
    for video in train[:3]:
        yield load({"w": video.features.mean(0)}, config, context)


MEAN = Method("mean", fit, load=load, deterministic=True)


def test_the_protocol_finds_its_split_file_and_shows_map(data, cli, refused):
    split = json.loads((beside := data.with_name("mr_hisum_split.json")).read_text())
    (fold,) = vsbench.load_dataset("mrhisum", "data").folds
    assert [*map(set, (fold.train, fold.validation, fold.test))] == [*map(set, split.values())]
    words = ["run", "short-shots", "--protocol", "mrhisum", "--data", data, "--jobs", 1]
    out, _ = cli(*words)
    assert "mAP15" in out
    assert "SYNTHETIC" in out
    moved = beside.rename(beside.name)
    assert "--splits" in refused(*words)
    assert "0 jobs to run" in cli(*words, "--splits", moved)[1]
    table = vsbench.compare("short-shots", "mrhisum", published=True)
    assert table[["method", "labels"]].values.tolist() == [["short-shots", "none"]]  # it isn't the real one
    assert vsbench.check_dataset(data)[0] == []


def test_faults_in_its_file_are_refused_by_name(data):
    with h5py.File(data, "a") as file:
        file["video_3/features"][0, 0] = np.nan
        file["video_4/change_points"][1, 0] += 3
        file["video_5/gt_summary"][0] = 2
    problems = vsbench.check_dataset(data)[0]
    assert {each.partition(":")[0] for each in problems} == {"video_3", "video_4", "video_5"}


@pytest.mark.parametrize("layout", ["usual", "mrhisum"])
def test_what_stays_on_disk_has_the_same_ids_and_figures(own, data, make_large, layout):
    where = (own, "own.h5") if layout == "usual" else ("mrhisum", data)
    held = vsbench.run(MEAN, *where, runs="held", keep_weights=True)
    make_large()
    lazy = vsbench.run(MEAN, *where, runs="lazy", keep_weights=True)
    figures = ["f_score", "f_oracle", "tau", "map15", "por", "data"]
    assert lazy[figures].equals(held[figures])
    (request,), _ = Store.at("lazy").requests()
    assert request.jobs == Store.at("held").requests()[0][0].jobs
    assert vsbench.export("mean", "model.safetensors", runs="lazy", fold=0).exists()
    first, second = (vsbench.predictions("mean", runs=runs, checkpoint=1).scores for runs in ("held", "lazy"))
    assert digest(list(first)) == digest(list(second))


def test_a_damaged_large_job_runs_again(own, make_large):
    make_large()
    vsbench.run(MEAN, own, folds=[0])
    store = Store.at("runs")
    job = store.requests()[0][0].jobs[0]
    assert isinstance(store.read(job).predictions, scores.Scores)
    with h5py.File(path := store.job_path(job)) as file:
        offset = file["scores"].id.get_chunk_info(0).byte_offset
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(b"damage")
    assert not store.has(job)
    assert vsbench.run(MEAN, own, folds=[0]).f_score.notna().all()


def test_hashes_are_remembered_until_the_file_changes(data, make_large, monkeypatch):
    make_large()
    before = vsbench.load_dataset("mrhisum", data).items["video_1"]
    features._read_groups.cache_clear()
    with monkeypatch.context() as patch:
        patch.delattr(scan, "_read")
        again = vsbench.load_dataset("mrhisum", data).items["video_1"]
    assert digest(vars(again)["features"]) == digest(vars(before)["features"])
    assert np.array_equal(again.shots, before.shots)
    with h5py.File(data, "a") as file:
        file["video_1/features"][3, 3] += 1
    with pytest.raises(UserError, match="changed while it was in use"):
        _ = before.features
    after = vsbench.load_dataset("mrhisum", data).items["video_1"]
    assert digest(vars(after)["features"]) != digest(vars(before)["features"])


def test_a_method_that_reads_every_video_holds_none(make_large):
    def fit(train, config, context):
        total = sum(video.features.sum(0) for video in train)
        yield Checkpoint(lambda video: video.features @ total)
        assert tracemalloc.get_traced_memory()[0] < 5e6

    data = write_mrhisum(Path("wide"), 40, dim=512)
    assert data.stat().st_size > 15e6
    make_large()
    tracemalloc.start()
    try:
        vsbench.run(Method("sum", fit), "mrhisum", data, seeds=1, render=id)
    finally:
        tracemalloc.stop()
