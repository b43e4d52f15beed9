from pathlib import Path

import h5py
import pytest

import vsbench
from vsbench.data.demo import write_demo
from vsbench.data.splits import resolve_folds
from vsbench.jobs.store import Job
from vsbench.protocol import built_in, load_protocol
from vsbench.report.scoring import Scored
from vsbench.report.selection import select
from vsbench.summaries.inputs import load


def covered(name, videos):
    folds = resolve_folds(load_protocol(name), [f"video_{n + 1}" for n in range(videos)])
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


def test_delta_rules():
    def scored(f, moved_to):
        return Scored(
            curve=[f], chosen=0, items={}, mean_scores=(0.4, moved_to), seconds=0, cost={}, hardware=""
        )

    figures = {
        (0, 0, 0.5): (60, 0.45),
        (0, 0, 0.9): (50, 0.8),
        (0, 1, 0.5): (50, 0.6),  # a ratio of 2 is ignored
        (0, 1, 0.9): (55, 0.45),
        (1, 0, 0.5): (50, 0.9),
        (1, 0, 0.9): (70, -0.9),
        (1, 1, 0.5): (55, 0.5),
        (1, 1, 0.9): (50, 0.5),
    }
    jobs = {Job(id="", seed=s, fold=f, delta=d): scored(*each) for (s, f, d), each in figures.items()}
    chosen = {
        rule: [job.delta for job in select(jobs, rule)] for rule in ("per-fold", "per-dataset", "label-free")
    }
    assert chosen == {
        "per-fold": [0.5, 0.9, 0.9, 0.5],
        "per-dataset": [0.5, 0.5, 0.9, 0.9],
        "label-free": [0.9, 0.9, 0.5, 0.5],
    }
