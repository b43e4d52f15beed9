import json
import math
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import vsbench
from benchmarks import plain_baselines
from vsbench import Context, Video
from vsbench.core.registry import get_method
from vsbench.core.selection import chosen_checkpoint
from vsbench.core.settings import changed
from vsbench.signals import contrastive_terms, unit_range
from vsbench.summarization.datasets.features import read_videos
from vsbench.summarization.samples import random_video
from vsbench_baselines import casum, concentration, drdsn, indrnn, lstm, narrowing, reinforce, segsum, sumind
from vsbench_baselines.entries.casum import CaSumConfig
from vsbench_baselines.entries.drdsn import DrDsnConfig
from vsbench_baselines.entries.segsum import SegSumConfig
from vsbench_baselines.entries.sumind import SumIndConfig
from vsbench_baselines.entries.vasnet import VasNetConfig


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
    expected = [sum(plain_baselines.reward_terms(features, each)) / 2 for each in kept]
    assert drdsn.Reward(features, DrDsnConfig())(kept).tolist() == pytest.approx(expected, abs=1e-5)


def test_drdsn_loss_by_hand():
    logits, kept = torch.tensor([0.75, 0.75]).logit(), torch.tensor([[True, False]])
    loss = reinforce.policy_loss(logits, kept, torch.tensor([2.0]), DrDsnConfig())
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
    hidden = lstm.outputs(model.to(dtype), x.to(dtype))
    ours = torch.autograd.grad(hidden, list(model.parameters()), weights.to(dtype))
    for gradient, wanted in zip(ours, expected, strict=True):
        assert (gradient - wanted).norm() <= tolerance * wanted.norm()


def test_sumind_uniformity_by_hand():
    # The shots hold steps 0 to 2, none, and 3 to 7, so their middles are 1 and 5.
    video = replace(random_video(8), shots=np.array([[0, 31], [32, 40], [41, 119]]))
    kept = torch.tensor(
        [[0, 1, 0, 0, 0, 1, 0, 0], [0, 0, 0, 0, 0, 0, 0, 1], [1, 0, 0, 1, 0, 0, 0, 0], [0] * 8]
    )
    reward = sumind.Reward(video, SumIndConfig(uniformity=1, diversity=0, representativeness=0), "cpu")
    distances = [0, (3 * 6 + 5 * 2) / 8, (3 * 1 + 5 * 2) / 8, math.inf]
    assert reward(kept.bool()).tolist() == pytest.approx(np.exp(-np.array(distances)))


def test_sumind_reads_both_ways_in_time_order():
    layer, x = indrnn.Layer(1, 1, 0).eval(), torch.tensor([[0.0], [0], [1], [0]])
    layer.input.weight.data.fill_(1)
    layer.u.data.fill_(0.5)
    assert layer(x).T.detach().numpy() == pytest.approx(
        np.array([[0, 0, 1, 0.5], [0.25, 0.5, 1, 0]]), abs=1e-4
    )


def test_sumind_bounds_its_recurrent_weights():
    config = SumIndConfig(hidden=8, epochs=1, lr=0.1)
    *_, last = sumind.fit([random_video(30)], config, Context(0, "cpu"))
    assert last.weights()["second.u"].max() == pytest.approx(indrnn.BOUND)


def test_casum_attention_by_hand():
    batch = concentration.Batch.of([torch.eye(3)], 2)
    attention = torch.tensor([[0.5, 0.25, 0.25], [0.25, 0.25, 0.5], [0.5, 0.25, 0.25], [1, 1, 1]])
    blocks, traits = concentration.concentrate(attention.log()[None], batch)
    assert traits[0, :3, 0].tolist() == pytest.approx([1 / 3] * 3)
    assert traits[0, :3, 1].tolist() == pytest.approx([0.25, 0.5, 0.375])
    assert blocks[0, 0].flatten().tolist() == pytest.approx([0.75, 0.75, 0.5, 0.75])
    assert not concentration.Batch.of([torch.eye(3)], 3).contrasts.any()


@given(st.lists(st.integers(1, 70), min_size=1, max_size=3), st.integers(1, 30), st.integers(0, 99))
def test_casum_scores_are_the_plain_ones_alone_and_in_a_batch(lengths, block, seed):
    torch.manual_seed(seed)
    videos = [torch.tensor(random_video(steps, seed=seed).features) for steps in lengths]
    model = casum.CaSum(32, CaSumConfig(block=block, dropout=0))
    joined = [second @ first for first, second in model.pairs()]
    for x, batched in zip(videos, model.logits(concentration.Batch.of(videos, block), joined), strict=True):
        for logits in (model(x), batched[: len(x)]):
            torch.testing.assert_close(logits.sigmoid(), plain_baselines.casum_scores(model, x))


def test_casum_starts_every_bias_at_a_tenth_and_skips_twenty_epochs():
    biases = [each for name, each in casum.CaSum(4, CaSumConfig()).named_parameters() if "bias" in name]
    assert torch.cat(biases).tolist() == pytest.approx([0.1] * 13)
    losses = [{}, *({"loss": epoch} for epoch in range(30))]
    assert chosen_checkpoint(get_method("casum").select, losses) == 21


def test_a_casum_model_of_the_first_release_predicts_the_same(pytestconfig):
    fixtures = pytestconfig.rootpath / "tests/fixtures"
    model = vsbench.load_model(
        fixtures / "format-1-baselines/casum.safetensors", device="cpu", precision="float32"
    )
    video = read_videos(fixtures / "format-1/synthetic.h5").videos["video_1"]
    expected = json.loads((fixtures / "format-1-baselines/casum.json").read_text())
    assert model(video) == pytest.approx(expected, abs=1e-5)
    assert changed(model.method, model.card.settings) == "epochs=3 block=20 norm_bias=0.0"


def test_narrowing_keeps_dot_products_and_refuses_to_widen():
    rng = np.random.default_rng(0)
    rows = (rng.random((50, 3)) @ rng.random((3, 16))).astype("f")
    narrow = narrowing.narrowed(rows, narrowing.principal_basis([rows], 4, 0))
    assert narrow.shape == (50, 4)
    assert narrow @ narrow.T == pytest.approx(rows @ rows.T, rel=1e-4)
    with pytest.raises(vsbench.UserError, match="16 dimensions"):
        narrowing.principal_basis([rows], 17, 0)


@pytest.mark.parametrize("name", ["casum", "segsum"])
def test_a_narrow_model_reloads(name):
    method, video, context = get_method(name), random_video(70), Context(0, "cpu")
    config = method.config(width=8, epochs=1)
    *_, last = method.fit([video], config, context)
    assert last.weights()["key.weight"].shape == (8, 8)
    assert (
        method.load(last.weights(), config, context).predict(video).tolist() == last.predict(video).tolist()
    )


def test_segsum_pools_and_scores_whole_shots():
    features = np.array([[1, 0], [0.6, 0.8], [0, 1]], "f")
    video = Video(features, np.array([0, 10, 20]), 30, np.array([[0, 11], [12, 15], [16, 29]]))
    assert segsum.pooled(video) == pytest.approx(np.array([[1, 0.8], [0, 1]]))
    assert segsum.by_shot(lambda rows: rows[:, 0], video).tolist() == [1, 1, 0]


@pytest.mark.parametrize("name", ["casum", "segsum"])
def test_the_mean_score_goes_to_delta(name):
    method, videos = get_method(name), [random_video(steps, seed=steps) for steps in (70, 90)]
    for delta in (0.2, 0.8):
        *_, last = method.fit(
            videos, method.config(delta=delta, dropout=0, epochs=40, lr=2e-3), Context(0, "cpu")
        )
        assert last.predict(videos[0]).mean() == pytest.approx(delta, abs=0.05)


@pytest.mark.parametrize("name", ["drdsn", "sum-ind"])
def test_the_reward_rises(name):
    method, video = get_method(name), random_video(30, shot_steps=5)
    config = method.config(hidden=8, lr=0.01, epochs=80)
    rewards = [each.stats.get("reward") for each in method.fit([video], config, Context(0, "cpu", "float32"))]
    assert np.mean(rewards[-10:]) > np.mean(rewards[1:11]) + 0.05


def test_vasnet_learns_labels_that_carry_over_to_another_video():
    *videos, unseen = (random_video(100, 8, seed) for seed in range(4))
    context = Context(0, "cpu", labels=[1 + 4 * video.features[:, 0] for video in videos])
    *_, last = get_method("vasnet").fit(videos, VasNetConfig(epochs=40, dropout=0, lr=0.01), context)
    wanted = unit_range(unseen.features[:, 0])
    assert np.square(last.predict(unseen) - wanted).mean() < wanted.var() / 4


def test_casum_dropout_keeps_the_mean():
    dropped = casum.CaSum(4, CaSumConfig(dropout=0.25)).drop(torch.ones(300, 300))
    assert (dropped == 0).float().mean().item() == pytest.approx(0.25, abs=0.01)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("name", "config"),
    [
        ("drdsn", DrDsnConfig(hidden=8, lr=1e-3)),
        ("sum-ind", SumIndConfig(hidden=8)),
        ("casum", CaSumConfig(block=20, dropout=0)),
        ("segsum", SegSumConfig(dropout=0, decay_every=2)),
        ("vasnet", VasNetConfig(dropout=0)),
    ],
)
def test_updates_are_those_of_the_plain_form(name, config, monkeypatch):
    monkeypatch.setattr(casum, "ROWS", 130)
    monkeypatch.setattr(casum, "KEEP", 100)
    videos = [random_video(steps, seed=steps) for steps in (15, 47, 60, 129)]
    context = Context(3, "cpu", "float32", labels=[5 * video.features[:, 0] for video in videos])
    ours = get_method(name).fit(videos, config, context)
    start = next(ours).weights()
    plain = plain_baselines.trainer(name, videos, config, start, context)
    for checkpoint, expected in islice(zip(ours, plain, strict=False), 3):
        for key, weight in checkpoint.weights().items():
            moved = np.linalg.norm(expected[key] - start[key])
            assert np.linalg.norm(weight - expected[key]) < 0.01 * moved, key


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
@pytest.mark.parametrize("name", ["drdsn", "sum-ind", "casum", "segsum", "sumgan-aae"])
def test_a_gpu_trains_the_weights_that_it_saves(name):
    method, video, context = get_method(name), random_video(70), Context(0, "cuda", "float32")
    config = method.config(epochs=2, lr=1e-3)
    seen = [(each.predict(video), each.weights()) for each in method.fit([video], config, context)]
    assert np.abs(seen[-1][0] - seen[0][0]).max() > 1e-4
    assert method.load(seen[-1][1], config, context).predict(video) == pytest.approx(seen[-1][0], abs=1e-5)
