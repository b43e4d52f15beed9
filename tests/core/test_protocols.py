import json
from pathlib import Path

import h5py
import numpy as np
import pytest

import vsbench
from groups import standard_groups, write_groups
from vsbench.core.protocol_loader import built_in, load_protocol
from vsbench.io.files import digest
from vsbench.summarization.datasets.demo import write_demo
from vsbench.summarization.inputs import load
from vsbench.summarization.published import quoted_rows


def covered(name, videos):
    protocol = load_protocol(name)
    folds = load(protocol, write_groups(f"{name}.h5", standard_groups(protocol.dataset))).folds
    assert all(len({*fold.train, *fold.test}) == len(fold.train + fold.test) == videos for fold in folds)
    return [key for fold in folds for key in fold.test]


def test_the_built_in_splits():
    standard, dev = set(covered("tvsum-5fold", 50)), set(covered("tvsum-dev", 50))
    assert (len(standard), len(dev), len(standard | dev)) == (34, 16, 50)
    assert len(set(covered("summe-5fold", 25))) == 18
    assert covered("tvsum-cv", 50)[:3] == ["video_1", "video_6", "video_11"]
    assert len(set(covered("summe-cv", 25))) == 25


@pytest.mark.parametrize("name", built_in())
def test_each_is_shown(cli, name):
    assert f"name: {name}\n" in cli("protocols", name)[0]
    assert name in cli("protocols")[0]


def test_extending_merges_tables_and_survives_windows():
    Path("mine.toml").write_bytes(b'\xef\xbb\xbfextends = "demo"\r\n\r\n[settings.trsum]\r\nepochs = 1\r\n')
    mine = load_protocol("mine.toml")
    assert (mine.name, mine.folds) == ("mine", 3)
    assert mine.settings["trsum"] == load_protocol("demo").settings["trsum"] | {"epochs": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sedes = 3", "Did you mean 'seeds'?"),
        ("[delta]\nvalue = [0.1]", "Did you mean 'values'?"),
        ("[delta]\nvalues = [0.1, 0.2]", "one value"),
        ("[settings.randon]\nx = 1", "Did you mean 'random'?"),
        ("budget = 15", "budget"),
        ("folds = [[]]", "folds.0.test"),
        ("seeds = ", "not valid TOML"),
        ('extends = "bad.toml"', "extends itself"),
        ('extends = "own.toml"\nfolds = [["video_9"]]', "video_9"),
        ('extends = "own.toml"\nfolds = [{test = [1], train = [1, 2]}]', "overlap"),
        ('extends = "own.toml"\ntrain_files = ["own.h5"]', "out of `train_files`"),
        ('extends = "own.toml"\nsplits = "nosuch.json"', "nosuch.json"),
        ('folds = 2\nsplits = "a.json"', "both `folds` and `splits`"),
    ],
)
def test_bad_protocols(refused, own, text, message):
    Path("bad.toml").write_text(text)
    assert message in refused("run", "random", "--protocol", "bad.toml")


@pytest.mark.parametrize(("transfer", "count"), [("false", 7), ("true", 4)])
def test_training_only_files(own, transfer, count):
    write_demo(Path("extra.h5"), videos=4, dim=8, seed=1)
    with h5py.File("extra.h5", "a") as file:
        for group in file.values():
            for name in group.keys() - {"features"}:
                del group[name]
    own.write_text(f'{own.read_text()}train_files = ["extra.h5"]\ntransfer = {transfer}\n')
    dataset = load(load_protocol(own), Path("own.h5"))
    assert len(dataset.folds[0].train) == count
    extra = dataset.items[dataset.folds[0].train[-1]]
    assert len(extra.shots) == -(-extra.steps // 10)
    assert vsbench.run("trsum-plus", own, seeds=1).f_score.notna().all()


@pytest.mark.parametrize(
    "change", [lambda each: each.astype(np.float16), lambda each: 3 * each[:-1]], ids=["float16", "shorter"]
)
def test_a_near_copy_of_a_test_video_never_trains(refused, own, change):
    with h5py.File("own.h5") as file:
        write_groups("extra.h5", {"clip": {"features": change(file["video_4/features"][()])}})
    own.write_text(f'{own.read_text()}train_files = ["extra.h5"]\n')
    assert "is video_4 of own.h5" in refused("run", "random", "--protocol", own)


def test_a_protocol_reads_the_split_file_that_it_names(own):
    Path("lab").mkdir()
    Path("lab/a.txt").write_text(
        "mine/split0/video_1, video_2/video_3\r\n\r\nmine/split1/video_3/video_5,\r\n"
    )
    Path("lab/a.toml").write_text('extends = "../own.toml"\nsplits = "a.txt"')
    Path("b.toml").write_text('extends = "lab/a.toml"\nfolds = 3')
    protocol = load_protocol("lab/a.toml")
    folds = [(fold.train, fold.test) for fold in load(protocol, Path("own.h5")).folds]
    assert folds == [(["video_1", "video_2"], ["video_3"]), (["video_3"], ["video_5"])]
    assert (protocol.splits, load_protocol("b.toml").splits) == ("a.txt", "")


def test_stored_protocols_keep_their_identity():
    Path("a.yml").write_text("- {train_keys: [../own.h5/video_1], test_keys: [../own.h5/video_2]}")
    protocol = load_protocol("demo", "a.yml")
    fields = {
        "name",
        "version",
        "task",
        "dataset",
        "transfer",
        "splits",
        "budget",
        "reduction",
        "ranks",
        "delta",
    }
    stored = protocol.model_dump(include=fields) | {"folds": [{"train": ["video_1"], "test": ["video_2"]}]}
    assert protocol.identity == digest(stored)
    assert protocol.model_validate(stored | {"folds": 3}).splits == ""


def test_a_split_that_trains_on_several_files(refused, own):
    splits = [
        {
            "train_keys": ["d/own.h5/video_1", "d/ovp.h5/video_2", "YouTube/video_1"],
            "test_keys": ["d/own.h5/video_2"],
        },
        {"train_keys": ["d/ovp.h5/video_3", "d/ovp.h5/video_1"], "test_keys": ["d/own.h5/video_1"]},
    ]
    Path("aug.json").write_text(json.dumps(splits))
    command = ["run", "contrastive", "--protocol", own, "--splits", "aug.json"]
    assert "ovp.h5, YouTube" in refused(*command)
    write_demo(Path("youtube_pool5.h5"), videos=1, dim=8, seed=1)
    write_demo(Path("ovp.h5"), videos=2, dim=8, seed=2)
    assert "d/ovp.h5/video_3, which" in refused(*command)
    write_demo(Path("ovp.h5"), videos=3, shots=14, dim=8)
    assert "is video_2 of own.h5" in refused(*command)
    write_demo(Path("ovp.h5"), videos=3, dim=8, seed=2)
    assert [fold.train for fold in load(load_protocol(own, "aug.json"), Path("own.h5")).folds] == [
        ["video_1", "ovp.h5/video_2", "YouTube/video_1"],
        ["ovp.h5/video_1", "ovp.h5/video_3"],
    ]
    assert vsbench.run("constant", own, splits="aug.json").f_score.notna().all()


def test_quoted_rows_need_the_protocol_that_they_were_measured_with():
    assert {name for name in built_in() if quoted_rows(load_protocol(name))} == {
        name for name in built_in() if "5fold" in name and "validation" not in name
    } | {"mrhisum"}
    for change in ({"budget": 0.18}, {"reduction": "max"}, {"train_files": ["ovp.h5"]}):
        assert not quoted_rows(load_protocol("tvsum-5fold").model_copy(update=change))
