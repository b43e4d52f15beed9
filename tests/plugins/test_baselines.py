import math
from itertools import islice

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import plain_baselines
from vsbench import Context, Video
from vsbench.core.registry import get_method
from vsbench.signals import contrastive_terms
from vsbench.summarization.samples import random_video
from vsbench_baselines import casum, drdsn, lstm
from vsbench_baselines.config import CaSumConfig, DrDsnConfig


def scores_of(name, video):
    method = get_method(name)
    return next(method.fit([], method.config(), Context())).predict(video)


def test_position_and_short_shots():
    video = Video(
        np.eye(5, dtype="f"), np.array([0, 10, 20, 30, 40]), 60, np.array([[0, 9], [10, 29], [30, 59]])
    )
    assert scores_of("position", video).tolist() == [0, 0.5, 1, 0.5, 0]
    assert scores_of("short-shots", video).tolist() == [1, 0.75, 0.75, 0.5, 0.5]


def test_contrastive_terms():
    local, consistency = contrastive_terms(np.array([[1.0, 0], [1, 0], [0, 1]]), 0.1)
    assert local == pytest.approx([0, 0, 1])
    far = math.exp(-4)
    assert consistency == pytest.approx(np.log([(2 + far) / 3, (2 + far) / 3, (1 + 2 * far) / 3]))


def test_drdsn_rewards_by_hand():
    features = torch.tensor([[1.0, 0], [1, 0], [0, 1], [1, 0]])
    kept = torch.tensor([[1, 1, 1, 0], [1, 0, 0, 1], [0, 0, 1, 0], [0, 0, 0, 0]]).bool()
    diversity = [2 / 3, 1, 0, 0]  # the second pair is alike, but beyond the horizon
    cover = [1, math.exp(-0.5), math.exp(-1.5), 0]
    for kind, expected in {
        "diversity": diversity,
        "representativeness": cover,
        "both": np.mean([diversity, cover], 0),
    }.items():
        reward = drdsn.Reward(features, DrDsnConfig(reward=kind, horizon=2))
        assert reward(kept).tolist() == pytest.approx(expected)


@given(st.integers(1, 120), st.sampled_from([0.02, 0.5, 0.95]), st.integers(0, 99))
def test_drdsn_reward_is_the_plain_one(steps, rate, seed):
    features = torch.tensor(random_video(steps, seed=seed).features)
    kept = torch.tensor(np.random.default_rng(seed).random((3, steps)) < rate)
    expected = [plain_baselines.drdsn_reward(features, each).item() for each in kept]
    assert drdsn.Reward(features, DrDsnConfig())(kept).tolist() == pytest.approx(expected, abs=1e-5)


def test_drdsn_loss_by_hand():
    logits, kept = torch.tensor([0.75, 0.75]).logit(), torch.tensor([[True, False]])
    loss = drdsn.policy_loss(logits, kept, torch.tensor([2.0]), DrDsnConfig())
    assert loss.item() == pytest.approx(0.01 * 0.25**2 - math.log(0.75) - math.log(0.25))


@given(
    st.integers(1, 60), st.sampled_from([(torch.float32, 1e-4), (torch.bfloat16, 0.05)]), st.integers(0, 99)
)
def test_the_lstm_gradient_is_that_of_torch(steps, precision, seed):
    dtype, tolerance = precision
    torch.manual_seed(seed)
    model, x, weights = (
        torch.nn.LSTM(12, 8, bidirectional=True),
        torch.randn(steps, 12),
        torch.randn(steps, 16),
    )
    expected = torch.autograd.grad(model(x)[0], list(model.parameters()), weights)
    hidden = lstm.BothWays.apply(model.to(dtype), x.to(dtype), *model.parameters())
    ours = torch.autograd.grad(hidden, list(model.parameters()), weights.to(dtype))
    for gradient, wanted in zip(ours, expected, strict=True):
        assert (gradient - wanted).norm() <= tolerance * wanted.norm()


def test_casum_attention_by_hand():
    attention = torch.tensor([[0.5, 0.25, 0.25], [0.25, 0.25, 0.5], [0.5, 0.25, 0.25]])
    cosines = torch.tensor([[1, 0.3, 0], [0.3, 1, 0.5], [0, 0.5, 1]])
    blocks, uniqueness, diversity = casum.concentrate(attention.log(), casum.contrasts_of(cosines, 2), 2)
    assert diversity.tolist() == pytest.approx([0.25, 0.5, (0.5 + 0.125) / 1.5])
    assert uniqueness.tolist() == pytest.approx([1 / 3] * 3)
    assert blocks[0].flatten().tolist() == pytest.approx([0.75, 0.75, 0.5, 0.75])
    assert casum.concentrate(attention.log(), casum.contrasts_of(cosines, 3), 3)[2].tolist() == [0, 0, 0]


@given(st.integers(1, 70), st.integers(1, 30), st.integers(0, 99))
def test_casum_scores_are_the_plain_ones(steps, block, seed):
    torch.manual_seed(seed)
    x = torch.tensor(random_video(steps, seed=seed).features)
    model = casum.CaSum(x.shape[1], CaSumConfig(block=block, dropout=0))
    products = [first @ second for first, second in model.pairs()]
    for logits in (model(x), model(x, products, casum.contrasts_of(x @ x.T, block))):
        torch.testing.assert_close(logits.sigmoid(), plain_baselines.casum_scores(model, x))


def test_casum_dropout_keeps_the_mean():
    dropped = casum.CaSum(4, CaSumConfig(dropout=0.25)).drop(torch.ones(300, 300))
    assert (dropped == 0).float().mean().item() == pytest.approx(0.25, abs=0.01)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("name", "config"),
    [("drdsn", DrDsnConfig(hidden=8, lr=1e-3)), ("casum", CaSumConfig(block=20, dropout=0))],
)
def test_updates_are_those_of_the_plain_form(name, config):
    videos = [random_video(steps, seed=steps) for steps in (15, 47, 60, 32 * casum.KEEP + 1)]
    ours = get_method(name).fit(videos, config, Context(3, "cpu", "float32"))
    start = next(ours).weights()
    plain = getattr(plain_baselines, name)(videos, config, start, 3)
    for checkpoint, expected in islice(zip(ours, plain, strict=False), 3):
        for key, weight in checkpoint.weights().items():
            moved = np.linalg.norm(expected[key] - start[key])
            assert np.linalg.norm(weight - expected[key]) < 0.01 * moved, key


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
@pytest.mark.parametrize("name", ["drdsn", "casum", "sumgan-aae"])
def test_a_gpu_trains_the_weights_that_it_saves(name):
    method, video, context = get_method(name), random_video(70), Context(0, "cuda", "float32")
    config = method.config(epochs=2, lr=1e-3)
    seen = [(each.predict(video), each.weights()) for each in method.fit([video], config, context)]
    assert np.abs(seen[-1][0] - seen[0][0]).max() > 1e-4
    assert method.load(seen[-1][1], config, context).predict(video) == pytest.approx(seen[-1][0], abs=1e-5)
