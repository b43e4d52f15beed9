import json
import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from torch.optim.optimizer import register_optimizer_step_pre_hook

import vsbench
from vsbench import Context, Video
from vsbench.core.registry import get_method
from vsbench.core.selection import chosen_checkpoint
from vsbench.core.settings import changed
from vsbench.signals import contrastive_terms, unit_range
from vsbench.summarization.datasets.features import read_videos
from vsbench.summarization.samples import random_video
from vsbench_baselines import attention, casum, drdsn, narrowing, reinforce, segsum, sumind
from vsbench_baselines.entries.casum import CaSumConfig
from vsbench_baselines.entries.drdsn import DrDsnConfig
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
        assert drdsn.reward(features, kept, DrDsnConfig(reward=kind, horizon=2)).tolist() == pytest.approx(
            expected
        )


@given(st.integers(1, 120), st.sampled_from([0.02, 0.5, 0.95]), st.integers(0, 99))
def test_drdsn_rewards_all_episodes_at_once_as_their_definitions_do_one_by_one(steps, rate, seed):
    features, expected = random_video(steps, seed=seed).features, []
    kept = np.random.default_rng(seed).random((7, steps)) < rate
    for chosen in map(np.flatnonzero, kept):
        unlike = np.where(
            np.abs(chosen[:, None] - chosen) > 20, 1, cdist(features[chosen], features[chosen], "cosine")
        )
        nearest = cdist(features, features[chosen], "sqeuclidean").min(1, initial=np.inf)
        expected.append((unlike.sum() / max(1, unlike.size - len(chosen)) + np.exp(-nearest.mean())) / 2)
    found = drdsn.reward(torch.tensor(features), torch.tensor(kept), DrDsnConfig())
    assert found.tolist() == pytest.approx(expected, abs=1e-5)


def test_drdsn_loss_by_hand():
    logits, kept = torch.tensor([0.75, 0.75]).logit(), torch.tensor([[True, False]])
    loss = reinforce.policy_loss(logits, kept, torch.tensor([2.0]), DrDsnConfig())
    assert loss.item() == pytest.approx(0.01 * 0.25**2 - math.log(0.75) - math.log(0.25))


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_layer_added_before_drdsns_lstm_trains(monkeypatch, precision):
    class Deeper(drdsn.Dsn):
        def __init__(self, dim, hidden):
            super().__init__(dim, hidden)
            self.before = torch.nn.Linear(dim, dim)

        def forward(self, features):
            return super().forward(self.before(features))

    def gradient(optimizer, *_):
        reached.append(all(each.grad.any() for each in optimizer.param_groups[0]["params"]))

    monkeypatch.setattr(drdsn, "Dsn", Deeper)
    training, reached = (
        drdsn.fit([random_video(30)], DrDsnConfig(hidden=8, epochs=1), Context(0, "cpu", precision)),
        [],
    )
    with register_optimizer_step_pre_hook(gradient):  # weight decay alone would move a layer too
        before, after = (each.weights()["before.weight"] for each in training)
    assert reached == [True]
    assert (before != after).any()


def test_sumind_uniformity_by_hand():
    # The shots hold steps 0 to 2, none, and 3 to 7, so their middles are 1 and 5.
    video = replace(random_video(8), shots=np.array([[0, 31], [32, 40], [41, 119]]))
    kept = torch.tensor(
        [[0, 1, 0, 0, 0, 1, 0, 0], [0, 0, 0, 0, 0, 0, 0, 1], [1, 0, 0, 1, 0, 0, 0, 0], [0] * 8]
    )
    distances = [0, (3 * 6 + 5 * 2) / 8, (3 * 1 + 5 * 2) / 8, math.inf]
    assert sumind.uniformity(video, kept.bool()).tolist() == pytest.approx(np.exp(-np.array(distances)))


def test_sumind_reads_both_ways_in_time_order():
    layer, x = sumind.IndRnn(1, 1, 0).eval(), torch.tensor([[0.0], [0], [1], [0]])
    layer.input.weight.data.fill_(1)
    layer.u.data.fill_(0.5)
    assert layer(x).T.detach().numpy() == pytest.approx(
        np.array([[0, 0, 1, 0.5], [0.25, 0.5, 1, 0]]), abs=1e-4
    )


def test_sumind_bounds_its_recurrent_weights():
    config = SumIndConfig(hidden=8, epochs=1, lr=0.1)
    *_, last = sumind.fit([random_video(30)], config, Context(0, "cpu"))
    assert last.weights()["second.u"].max() == pytest.approx(sumind.BOUND)


def test_casum_attention_by_hand():
    attention, eye = torch.tensor([[0.5, 0.25, 0.25], [0.25, 0.25, 0.5], [0.5, 0.25, 0.25]]), torch.eye(3)
    attended, uniqueness, diversity = casum.concentrate(eye, attention.log(), eye, eye, 2).split([3, 1, 1], 1)
    assert uniqueness.flatten().tolist() == pytest.approx([1 / 3] * 3)
    assert diversity.flatten().tolist() == pytest.approx([0.25, 0.5, 0.375])
    assert attended.flatten().tolist() == pytest.approx([0.75, 0.75, 0, 0.5, 0.75, 0, 0, 0, 0.625])
    assert not casum.concentrate(eye, attention.log(), eye, eye, 3)[:, -1].any()


def test_casum_learns_the_same_however_its_videos_are_batched(monkeypatch):
    videos, found = [random_video(steps, seed=steps) for steps in (15, 1, 70, 47)], []
    for rows in (1, 60, 1000):
        monkeypatch.setattr(casum, "BATCH_ROWS", rows)
        *_, last = casum.fit(videos, CaSumConfig(block=20, dropout=0, epochs=2), Context(0, "cpu", "float32"))
        found.append([*last.predict(videos[2]), last.stats["loss"]])
    assert np.ptp(found, axis=0).max() < 1e-4


@pytest.mark.parametrize("name", ["casum", "segsum", "vasnet"])
def test_bfloat16_scores_are_near_float32s_and_do_not_tie(name):
    method, video = get_method(name), random_video(200, shot_steps=2)
    exact, rounded = (
        next(method.fit([video], method.config(), Context(0, "cpu", precision))).predict(video)
        for precision in ("float32", "bfloat16")
    )
    assert 0 < np.abs(rounded - exact).max() < 0.03
    assert len(set(rounded)) > 0.95 * len(set(exact))


def test_casum_starts_every_bias_at_a_tenth_and_skips_twenty_epochs():
    biases = [
        each for name, each in casum.CaSum(4, CaSumConfig(), Context()).named_parameters() if "bias" in name
    ]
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
    by_shot = vsbench.Checkpoint(lambda video: segsum.pooled(video)[:, 0])
    assert segsum.by_step(by_shot).predict(video).tolist() == [1, 1, 0]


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


def test_dropout_keeps_the_mean():
    dropped = attention.Dropout(0.25)(torch.ones(300, 300))
    assert (dropped == 0).float().mean().item() == pytest.approx(0.25, abs=0.01)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)
