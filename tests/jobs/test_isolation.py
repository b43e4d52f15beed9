"""Nothing passes from one training to the next, however and in whatever order the jobs run."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
import torch
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import vsbench
from vsbench.processes import worker

REMEMBERS_LABELS = """
    SEEN, START = {}, np.random.rand()

    class Memory:
        seen = {}

    def fit(train, config, context, default={}):
        places = [SEEN, Memory.seen, default, vars(np).setdefault("stashed", {})]
        for place in places:
            place.update({video.features.tobytes(): labels for video, labels in zip(train, context.labels)})

        def score(video):
            known = [place[key] for place in places if (key := video.features.tobytes()) in place]
            return known[0] if known else np.full(video.steps, START * [*{"a", "b", "c"}].index("a") + START)

        yield Checkpoint(score)
"""


def scores(**where):
    found = vsbench.predictions("mine", **where)
    return {(each.seed, each.fold, each.video): each.scores.tolist() for each in found.itertuples()}


@pytest.fixture
def alone(plugin, own):
    """The scores when each fold has a run to itself."""
    plugin(REMEMBERS_LABELS, arguments="supervised=True")
    own.write_text('data = "own.h5"\nfolds = 3\nseeds = 1')
    for fold in range(3):
        vsbench.run("mine", own, folds=[fold])
    assert vsbench.compare("mine").tau.item() == 0
    return scores()


@settings(max_examples=5, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(order=st.permutations(range(3)), cut=st.integers(0, 2), jobs=st.sampled_from([1, 2, 6, "debug"]))
def test_figures_depend_neither_on_jobs_nor_on_the_order_of_folds(alone, own, order, cut, jobs):
    launch = {"debug": True} if jobs == "debug" else {"jobs": jobs}
    with TemporaryDirectory() as runs:
        for folds in filter(None, (order[:cut], order[cut:])):
            vsbench.run("mine", own, folds=folds, runs=runs, **launch)
        assert scores(runs=runs) == alone


def test_nor_on_whether_the_system_can_fork(alone, own, site):
    site("sitecustomize.py", "import os\ndel os.fork")
    command = [sys.executable, "-m", "vsbench", "run", "mine", "--protocol", own, "--jobs=1", "--runs=other"]
    subprocess.run(command, check=True, capture_output=True)
    assert scores(runs="other") == alone


@pytest.mark.parametrize("forks", [True, False])
def test_every_fold_starts_from_the_network_as_the_cell_left_it(own, monkeypatch, forks):
    monkeypatch.setattr(worker, "can_fork", lambda: forks)
    network = torch.nn.Linear(8, 1)
    torch.nn.init.constant_(network.bias, 7)

    @torch.no_grad()
    def fit(train, config, context):
        with Path("starts").open("a") as file:
            print(network.bias.item(), os.getpid(), file=file)
        network.bias += 1
        yield load({}, config, context)

    def load(*_):
        return vsbench.Checkpoint(lambda video: video.picks, weights=network.state_dict)

    method = vsbench.Method("cell", fit, load=load)
    vsbench.check(method)
    Path("starts").unlink()
    assert vsbench.train(method, "own.h5", "model.safetensors").weights["bias"] == 8
    vsbench.run(method, own, seeds=1)
    starts, pids = zip(*map(str.split, Path("starts").read_text().splitlines()), strict=True)
    assert (starts, len(set(pids)), network.bias.item()) == (("7.0",) * 3, 3, 7)
