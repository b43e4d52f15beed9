"""The trainers: they compute what the plain form does, and they learn."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn import functional as F

import vsbench
from benchmarks import plain_trsum as plain
from surprises import with_surprises
from vsbench import Context
from vsbench.summarization.datasets.features import read_videos
from vsbench.summarization.samples import random_video
from vsbench_trsum import summarizer, windows
from vsbench_trsum.config import PaperConfig, TrSumConfig
from vsbench_trsum.generator import GeneratorTrainer
from vsbench_trsum.projection import project, projection_in
from vsbench_trsum.reconstruction import losses_of
from vsbench_trsum.summarizer import SummarizerTrainer

SMALL = {"window": 48, "width": 16, "heads": 2, "layers": 2, "batch": 40, "generator_epochs": 2, "epochs": 1}
CONFIG, PAPER = TrSumConfig(**SMALL), PaperConfig(**SMALL)
VIDEOS = [random_video(steps, seed=steps) for steps in (1, 30, 211, 500)]
cuda = pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device"))
everywhere = pytest.mark.parametrize("device", ["cpu", cuda])
precisions = pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-4), ("bfloat16", 0.06)])
recipes = pytest.mark.parametrize("config", [CONFIG, PAPER], ids=["trsum", "trsum-paper"])


def stirred(config, context):
    """A generator's trainer after some large steps, so that no weight is still zero."""
    trainer = GeneratorTrainer(VIDEOS, replace(config, generator_lr=0.01), context)
    for number in range(2):
        trainer.epoch(number)
    return trainer


def gradient_error(trainer, model, loss):
    loss.backward()
    expected = torch.cat([model.get_parameter(name).grad.flatten() for name in trainer.optimizer.names])
    ours = torch.cat([each.flatten() for each in trainer.optimizer.gradients])
    return ((ours - expected).norm() / expected.norm()).item()


@everywhere
@precisions
@recipes
def test_the_generator_matches_the_plain_form(config, device, precision, tolerance):
    trainer = stirred(config, Context(0, device, precision))
    model = plain.PlainModel(trainer.features.dim, config, trainer.weights()).to(device)
    frames, shown = trainer.batches()[0]
    expected = plain.generator_loss(model, trainer.features.exact, frames, shown)
    loss = trainer.backward(frames, shown) / (frames >= 0).sum()
    assert loss.item() == pytest.approx(expected.item(), rel=tolerance / 10)
    assert gradient_error(trainer, model, expected) < tolerance


@everywhere
@precisions
@recipes
def test_the_summarizer_matches_the_plain_form(config, device, precision, tolerance):
    config, context = replace(config, scoring_start="random"), Context(0, device, precision)
    weights = stirred(config, context).weights()
    trainer = SummarizerTrainer(VIDEOS, weights, 0.3, config, context)
    generator, model = (
        plain.PlainModel(trainer.features.dim, config, w).to(device) for w in (weights, trainer.weights())
    )
    frames, video, draws = trainer.batches()[0]
    batch = frames, video, draws.round()  # so that rounding in a score can't flip an action
    expected, rewards = plain.summarizer_loss(
        model, generator, trainer.features.exact, batch, trainer.baselines, config
    )
    torch.testing.assert_close(trainer.backward(*batch)[1], rewards, rtol=tolerance / 5, atol=0)
    assert gradient_error(trainer, model, expected) < tolerance


@recipes
def test_the_summarizer_starts_from_the_generator(config):
    context = Context(0, "cpu")
    weights = stirred(config, context).weights()
    trainer = SummarizerTrainer(VIDEOS, weights, 0.3, config, context)
    start = trainer.weights()
    assert {
        name
        for name in start
        if not np.array_equal(start[name], weights.get(name.removeprefix(summarizer.GENERATOR)))
    } == {
        "head.weight",
        "head.bias",
    }
    assert trainer.baselines.tolist() == pytest.approx([1 / (1 + np.exp(0.3))] * 4)


def test_an_untrained_generator_interpolates_between_the_visible_frames():
    trainer = GeneratorTrainer(VIDEOS, TrSumConfig(), Context(0, "cpu", "float32"))
    frames, shown = torch.tensor([[1, 2, 3, 4, -1]]), torch.tensor([[1, -1, -1, 4, -1]])
    first, hidden, _, last = trainer.features.exact[1:5]
    fill = F.normalize(first + 2**-1.6 * last, dim=0)
    losses = losses_of(trainer.model, trainer.features, frames, shown, CONFIG)[0]
    torch.testing.assert_close(losses[1], 1 - fill @ hidden + (fill - hidden).abs().mean(), atol=1e-3, rtol=0)
    assert losses[[0, 3, 4]].tolist() == [0, 0, 0]


@recipes
def test_padding_changes_no_result(config):
    context = Context(0, "cpu", "float32")
    first = stirred(config, context)
    frames, shown = first.batches()[0]
    wider = [F.pad(each, (0, 21), value=-1) for each in (frames, shown)]
    narrow, wide = (
        losses_of(first.model, first.features, *each, config) for each in ((frames, shown), wider)
    )
    torch.testing.assert_close(F.pad(narrow, (0, 21)), wide)
    weights = SummarizerTrainer(
        VIDEOS, first.weights(), 0.3, replace(config, scoring_start="random"), context
    ).weights()
    short, long = (summarizer.load(weights, replace(config, window=w), context) for w in (30, 99))
    assert short.predict(VIDEOS[1]) == pytest.approx(long.predict(VIDEOS[1]), rel=1e-5)


@recipes
def test_a_score_is_the_mean_over_both_kinds_of_window(config):
    last = list(summarizer.fit(VIDEOS, config, Context(0, "cpu", "float32")))[-1]
    features = project(torch.tensor(VIDEOS[2].features), projection_in(last.weights()))
    model, expected = plain.PlainModel(features.shape[1], config, last.weights()), torch.zeros(211)
    for window in [*windows.sequential(211, 48), *windows.dilated(211, 48)]:
        real = window[window >= 0]
        logits = model(features[real][None], torch.ones(1, len(real), dtype=bool)).flatten()
        expected[real] += (logits if config.spread else logits.sigmoid()) / 2
    if config.spread:
        expected = (config.spread * (expected - expected.mean()) / expected.std(correction=0)).sigmoid()
    assert last.predict(VIDEOS[2]) == pytest.approx(expected.detach().numpy(), abs=1e-5)


def test_deltas_share_a_generator_and_a_hit_equals_a_miss(tmp_path):
    def scores(delta, cached=True):
        stages = []
        path = (lambda key: tmp_path / str(hash(str(key)))) if cached else None
        context = Context(0, "cpu", progress=lambda stage, *_: stages.append(stage), stage_path=path)
        last = list(summarizer.fit(VIDEOS, replace(CONFIG, delta=delta), context))[-1]
        return last.predict(VIDEOS[2]).tolist(), context.curves, "generator" in stages

    assert scores(0.5)[2]
    hit, miss = scores(0.7), scores(0.7, cached=False)
    assert hit == (*miss[:2], False)


@everywhere
def test_the_papers_recipe_raises_planted_frames_that_cannot_be_inferred(device):
    train = [with_surprises(seed)[0] for seed in range(12)]
    video, odd = with_surprises(99)
    config = PaperConfig(
        window=16, layers=1, heads=2, generator_epochs=60, generator_batch=32, epochs=40, lr=3e-3, beta=0.03
    )
    scores = [each.predict(video) for each in summarizer.fit(train, config, Context(0, device))]
    before, after = (each[odd].mean() - each[~odd].mean() for each in (scores[0], scores[-1]))
    assert after > max(before, 0) + 0.2


def test_each_epoch_of_a_large_training_set_is_a_fresh_sample_of_bounded_size():
    videos = [random_video(20, seed=seed) for seed in range(200)]
    config = replace(CONFIG, max_steps=100)
    generator = GeneratorTrainer(videos, config, Context())
    trainer = SummarizerTrainer(videos, generator.weights(), 0.5, config, Context())
    seen = set()
    for _ in range(3):
        [(frames, owners, _)] = trainer.batches()
        assert len(trainer.features.exact) == 101
        first = project(torch.tensor(videos[owners[0]].features), trainer.projection)
        assert torch.allclose(trainer.features.exact[frames[0, 0]], first[frames[0, 0] % 20], atol=1e-5)
        seen |= set(owners.tolist())
    assert len(seen) > 10


def test_trsum_learns_on_the_demo():
    vsbench.run("trsum", "demo", settings={"generator_epochs": 1, "epochs": 2}, seeds=1, jobs=1, device="cpu")
    table = vsbench.compare(["trsum", "constant", "random"]).set_index("method")
    assert table.tau["trsum"] > 0.35
    assert table.f_score["trsum"] > table.f_score[["constant", "random"]].max() + 5


def test_shuffled_rewards_teach_nothing():
    """An episode's reward is then independent of its actions, so the gradients of many episodes cancel."""
    videos = [with_surprises(seed)[0] for seed in range(12)]

    def mean_gradient(shuffle):
        config = TrSumConfig(window=16, width=16, layers=1, batch=99, episodes=200, shuffle_rewards=shuffle)
        context = Context(0, "cpu", "float32")
        weights = GeneratorTrainer(videos, config, context).weights()
        trainer = SummarizerTrainer(videos, weights, 0.3, config, context)
        trainer.backward(*trainer.batches()[0])
        return trainer.optimizer.gradients[-2].norm()

    assert mean_gradient(True) < mean_gradient(False) / 5


def test_a_trsum_model_of_the_first_release_is_trsum_paper_and_predicts_the_same(pytestconfig):
    fixtures = pytestconfig.rootpath / "tests/fixtures"
    model = vsbench.load_model(
        fixtures / "format-1-trsum/model.safetensors", device="cpu", precision="float32"
    )
    assert model.card.method == "trsum-paper"
    assert PaperConfig(**model.card.settings) == PaperConfig(
        window=16, width=4, layers=2, heads=2, generator_epochs=2, epochs=2
    )
    video = read_videos(fixtures / "format-1/synthetic.h5").videos["video_1"]
    expected = json.loads((fixtures / "format-1-trsum/expected.json").read_text())
    assert model(video) == pytest.approx(expected, abs=1e-6)
