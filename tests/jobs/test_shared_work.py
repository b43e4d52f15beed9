"""No job trains twice, torch's own weights work, and TensorBoard follows a job as it trains."""

import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import vsbench
from vsbench import Checkpoint, Method
from vsbench.summarization.datasets.demo import write_demo

COUNTS_ITS_FITS = """
    def fit(train, config, context):
        with open("fits", "a") as file:
            print(context.seed, file=file)
        mean = np.concatenate([video.features for video in train]).mean(0)
        yield Checkpoint(lambda video: video.features @ np.roll(mean, context.seed))
"""


def fits():
    return sorted(Path("fits").read_text().split())


def test_a_deterministic_method_runs_once_for_all_seeds(plugin, own):
    plugin(COUNTS_ITS_FITS.replace("context.seed", "0"), arguments="deterministic=True")
    row = vsbench.run("mine", own, seeds=3, jobs=1).iloc[0]
    assert (fits(), row.seeds, row.f_sd) == (["0", "0"], 3, 0)


DRAWS = """
    import random
    {top}
    def fit(train, config, context):
        with open("fits", "a") as file:
            print(0, file=file)
        weights = context.cached("first", {{}}, lambda: {{"w": np.array({stage})}})["w"]
        yield Checkpoint(lambda video: video.features @ weights + {predict})
"""


@pytest.mark.parametrize(
    "draws",
    [
        {"stage": "np.random.rand(8)"},
        {"stage": "np.random.default_rng(context.seed).random(8)"},
        {"stage": "np.random.default_rng().random(8)"},
        {"stage": "__import__('torch').rand(8).tolist()"},
        {"predict": "random.random()"},
        {"predict": "random.Random().random()"},
        {"top": "START = np.random.rand(8)", "stage": "START"},
    ],
    ids=lambda draws: next(iter(draws.values())),
)
def test_a_false_claim_to_be_deterministic_is_found_out_in_every_run(plugin, own, cli, draws):
    plugin(
        DRAWS.format(**{"top": "", "stage": "np.ones(8)", "predict": 0} | draws),
        arguments="deterministic=True",
    )
    for _ in range(2):  # a cached stage must not hide it the second time
        assert "Drop `deterministic=True`" in cli("run", "mine", "--protocol", own, "--folds", 0, status=1)[1]
    assert not list(Path("runs").glob("jobs/*"))


def test_draws_that_change_nothing_cost_one_more_training(plugin, own):
    plugin(DRAWS.format(top="", stage="np.random.rand(8) * 0 + 1", predict=0), arguments="deterministic=True")
    assert vsbench.run("mine", own, jobs=1).f_sd.item() == 0
    assert len(fits()) == 2 + 1


def test_check_tests_the_claim_too(plugin):
    plugin(COUNTS_ITS_FITS, arguments="deterministic=True")
    assert "another seed" in vsbench.check("mine")["it draws no random number, as it declares"]


@pytest.mark.parametrize("noise", ["np.random.random(video.steps)", "rng.random(video.steps)"])
def test_a_predictor_that_draws_gives_each_fold_what_it_would_get_alone(plugin, own, noise):
    plugin(f"""
        def fit(train, config, context):
            rng = np.random.default_rng(context.seed)
            for _ in range(2):
                yield Checkpoint(lambda video: {noise})
    """)
    write_demo(Path("more.h5"), videos=2, shots=9, dim=8, seed=1)
    Path("transfer.toml").write_text(
        'extends = "own.toml"\ntrain_files = ["more.h5"]\ntransfer = true\nseeds = 1'
    )
    together = vsbench.run("mine", "transfer.toml")
    for fold in (1, 0):
        vsbench.run("mine", "transfer.toml", folds=[fold], runs="apart")
    assert vsbench.compare("mine", runs="apart").tau.item() == together.tau.item()


def test_folds_with_one_training_set_train_once(plugin, own, cli):
    plugin(COUNTS_ITS_FITS)
    write_demo(Path("more.h5"), videos=2, shots=9, dim=8)
    Path("transfer.toml").write_text('extends = "own.toml"\ntrain_files = ["more.h5"]\ntransfer = true\n')
    first, _ = cli("run", "mine", "--protocol", "transfer.toml", "--dry-run")[0].splitlines()
    cli(*shlex.split(first)[4:])
    assert (fits(), vsbench.status().done.item()) == (["0"], 2)
    together = vsbench.run("mine", "transfer.toml", debug=True)
    assert fits() == ["0", "1"]
    for fold in (0, 1):
        vsbench.run("mine", "transfer.toml", folds=[fold], runs="apart", debug=True)
    assert vsbench.compare("mine", runs="apart").tau.item() == together.tau.item()


def network(dim):
    return torch.nn.Sequential(torch.nn.Linear(dim, 1), torch.nn.BatchNorm1d(1)).bfloat16().eval()


def checkpoint_of(model):
    @torch.no_grad()
    def score(video):
        return model(torch.tensor(video.features).bfloat16())[:, 0].float()

    return Checkpoint(score, weights=model.state_dict)


def load(weights, config, context):
    model = network(weights["0.weight"].shape[1])
    model.load_state_dict(weights)
    return checkpoint_of(model)


def fit(train, config, context):
    yield load(context.cached("start", {}, network(train[0].features.shape[1]).state_dict), config, context)


def test_a_state_dict_is_counted_saved_and_given_back(own):
    method, video = Method("torchy", fit, load=load), vsbench.load_dataset(own).items["video_1"]
    assert not any(vsbench.check(method).values())
    row = vsbench.run(method, own, seeds=1).iloc[0]
    assert (row.parameters, row.multiply_adds) == (8 + 1 + 4, 128 * 8)
    stored = vsbench.predictions("torchy", video="video_1").scores.item()
    vsbench.run(method, own, seeds=1, keep_weights=True)  # from the cached stage
    model = vsbench.load_model(vsbench.export("torchy", "m.safetensors", fold=0), method=method)
    assert model(video).tolist() == stored.tolist()
    assert vsbench.train(method, "own.h5", "whole.safetensors")(video).tolist() == stored.tolist()
    with pytest.raises(vsbench.UserError, match="8-d features"):
        model(replace(video, features=np.ones((video.steps, 3))))


def test_tensorboard_gets_each_value_while_the_job_trains_and_no_test_figure(own):
    def logged():
        events = EventAccumulator(str(*Path("runs/tensorboard").iterdir())).Reload()
        return {tag: [each.step for each in events.Tensors(tag)] for tag in events.Tags()["tensors"]}

    def fit(train, config, context):
        context.log("generator", 1, error=2)
        for epoch in range(2):
            yield Checkpoint(lambda video: video.features[:, 0], {"loss": 1})
            assert logged()["fit/loss"][-1] == epoch

    vsbench.run(Method("watched", fit), own, seeds=1, folds=[0], tensorboard=True)
    assert logged() == {"generator/error": [1], "fit/loss": [0, 1]}
    vsbench.remove("watched", yes=True)
    assert not any(Path("runs/tensorboard").iterdir())
