"""The summarizers that descend from SUM-GAN."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

import vsbench
from vsbench import Context, UserError
from vsbench.core.registry import get_method
from vsbench.core.settings import changed
from vsbench.summarization.metrics.knapsack import knapsack
from vsbench.summarization.samples import random_video
from vsbench.summarization.shots import shots_from_cuts
from vsbench_baselines.gan import ac_sumgan, csnet, losses, sum_sr
from vsbench_baselines.gan.training import adam, minimise

VIDEOS = [random_video(8, seed=1), random_video(6, seed=2)]


def fit(name, videos, context=None, **settings):
    method = get_method(name)
    return method.fit(videos, method.config(**{"width": 8} | settings), context or Context(0, "cpu"))


def curves(name, videos=VIDEOS, **settings):
    """Each statistic, for every epoch."""
    stats = [each.stats for each in fit(name, videos, **settings)][1:]
    return {key: np.array([each[key] for each in stats]) for key in stats[0]}


def test_losses_by_hand():
    logits = torch.tensor([0.9, 0.4, 0.2]).logit()
    assert losses.length_loss(torch.tensor([0.1, 0.3]), 0.5).item() == pytest.approx(0.3)
    assert losses.generator_loss(logits[:2]).item() == pytest.approx(0.36)
    assert losses.discriminator_loss(logits[:2]).item() == pytest.approx(0.01 + 0.16)
    assert losses.log_likelihood(logits).item() == pytest.approx(np.log(0.9 * 0.6 * 0.8))
    assert csnet.variance_loss(torch.tensor([0.1, 0.8, 0.2])).item() == pytest.approx(1 / (0.37 / 3 + 1e-4))


def test_an_update_zeroes_its_own_gradients_and_clips_with_those_left_behind():
    own, other = model = nn.ModuleList(nn.Linear(1, 1, bias=False) for _ in range(2))
    before = other.weight.item()
    own.weight.grad, other.weight.grad = torch.tensor([[100.0]]), torch.tensor([[7.0]])
    minimise(6 * own.weight.sum() + other.weight.sum(), adam(0.1, own), model)
    assert [own.weight.grad.item(), other.weight.grad.item()] == pytest.approx([3, 4])
    assert other.weight.item() == before


@pytest.mark.parametrize("name", ["sumgan", "sumgan-sl", "sumgan-aae"])
def test_the_scorer_and_the_autoencoder_lower_their_losses(name):
    found = curves(name, epochs=20, delta=0.2, lr=0.01)
    assert found["length"][-1] < 0.5 * found["length"][0]
    assert found["reconstruction"][-3:].mean() < 0.7 * found["reconstruction"][0]
    if name != "sumgan-aae":
        assert found["kl"][-1] < 0.7 * found["kl"][0]


@pytest.mark.parametrize("name", ["sumgan", "sumgan-sl", "sumgan-aae"])
def test_the_discriminator_learns_to_tell_a_still_autoencoders_output(name):
    skip = {"discriminator_skip": 0} if name == "sumgan" else {}
    found = curves(name, epochs=20, lr=1e-9, discriminator_lr=0.03, **skip)
    loss = -found["likelihood"] if name == "sumgan" else found["discriminator"]
    assert loss[-1] < 0.1 * loss[0]


def test_sumgan_says_when_its_discriminator_skips_every_video(capsys):
    for skip, expected in [(1, False), (2, True)]:
        next(fit("sumgan", VIDEOS, discriminator_skip=skip))
        assert ("never trains" in capsys.readouterr().err) is expected


def test_csnet_spreads_its_scores():
    first, *_, last = (each.predict(VIDEOS[0]) for each in fit("csnet", VIDEOS, epochs=10, lr=0.02))
    assert last.std() > 0.2 > 4 * first.std()


def test_a_csnet_step_depends_only_on_its_own_chunk_stride_and_next_steps():
    torch.manual_seed(0)
    scorer, features = csnet.ChunkStrideScorer(4, 4), torch.randn(22, 4, requires_grad=True)
    (gradient,) = torch.autograd.grad(scorer(features)[10], features)
    chunk, stride, ahead = {6, 7, 8, 9, 10, 11}, {2, 6, 10, 14, 18}, {11, 12, 14}
    assert set(np.flatnonzero(gradient.abs().sum(1))) == chunk | stride | ahead


@pytest.mark.parametrize("steps", [1, 2, 59, 60, 61, 119, 470, 3000])
def test_fragments_are_even_with_the_longer_ones_in_the_middle(steps):
    sizes = np.bincount(ac_sumgan.fragment_of_step(steps), minlength=60)
    longer = np.flatnonzero(sizes > steps // 60)
    assert (sizes.sum(), len(sizes), len(longer)) == (steps, 60, steps % 60)
    assert not len(longer) or (np.ptp(longer) == len(longer) - 1 and longer[0] + longer[-1] in (58, 59))


def test_an_episode_weights_new_picks_and_ignores_repeats():
    order = iter([7, 7, 30, 7, 59, 59, 59, 59, 59])

    def actor(state):
        return 1e3 * torch.eye(60)[next(order)]

    episode = ac_sumgan.play(actor, torch.full((120,), 0.5), np.zeros((9, 60)))
    expected = np.full(60, 0.85)
    expected[[7, 30, 59]] = 1 + 9 / 60, 1 + 8 / 59, 1 + 7 / 58
    assert episode.weights[-1].numpy() == pytest.approx(0.5 * expected.repeat(2))
    assert np.flatnonzero(episode.is_new).tolist() == [0, 2, 4]
    assert np.flatnonzero(episode.states[3] == 0).tolist() == [7, 30]


def test_the_actor_of_a_one_step_video_picks_that_step():
    actor, critic = ac_sumgan.Perceptron(60, 60), ac_sumgan.Perceptron(60, 1)
    episode = ac_sumgan.play(actor, torch.ones(1), np.random.default_rng(0).gumbel(size=(9, 60)))
    assert episode.weights[:, 0].tolist() == pytest.approx([1.15] * 9)
    assert ac_sumgan.actor_critic_losses(actor, critic, episode, torch.ones(9))[0] == 0  # it had no choice


def test_the_actor_learns_what_is_rewarded_and_the_critic_what_to_expect():
    torch.manual_seed(0)
    actor, critic, rng = ac_sumgan.Perceptron(60, 60), ac_sumgan.Perceptron(60, 1), np.random.default_rng(0)
    optimizer, earned = torch.optim.Adam([*actor.parameters(), *critic.parameters()], 0.01), []
    for _ in range(200):
        episode = ac_sumgan.play(actor, torch.full((60,), 0.5), rng.gumbel(size=(9, 60)))
        rewards = (episode.is_new & (episode.actions < 15)).float()
        optimizer.zero_grad()
        sum(ac_sumgan.actor_critic_losses(actor, critic, episode, rewards)).backward()
        optimizer.step()
        earned.append(rewards.mean())
    assert np.mean(earned[-20:]) > 0.45  # chance earns 0.23
    assert 2 < critic(episode.states).mean() < 4


def test_ac_sumgan_lowers_its_losses_and_chooses_by_reward_and_actor_loss():
    found = curves("ac-sumgan", VIDEOS[:1], epochs=8, delta=0.2, lr=0.001, discriminator_lr=0.01)
    for loss in ("kl", "length", "discriminator", "critic"):
        assert found[loss][-1] < found[loss][:2].min(), loss
    size = np.abs(found["actor"])
    assert found["criterion"] == pytest.approx(found["reward"] * (1 - size / np.maximum.accumulate(size)))


def test_ac_sumgan_plays_a_new_episode_at_each_checkpoint():
    video = random_video(120)
    first, second = (each.predict(video) for each in fit("ac-sumgan", VIDEOS, epochs=1, lr=1e-9))
    assert np.abs(first - second).max() > 0.05


def test_sum_sr_lowers_the_loss_of_each_phase():
    context = Context(0, "cpu")
    *_, last = fit("sum-sr", VIDEOS, context, rounds=1, reconstructor_epochs=15, epochs=10, lr=0.01)
    first, second = context.curves["reconstructor 1"], context.curves["selector 1"]
    assert first[-1]["error"] < 0.4 * first[0]["error"]
    assert min(each["length"] for each in second) < 0.3 * second[0]["length"]
    kept = second[last.stats["epoch"] - 1]
    assert kept["epoch"] >= 6
    means = np.array([last.predict(video).mean() for video in VIDEOS])
    assert np.abs(means - 0.7).mean() == pytest.approx(kept["length"], abs=1e-5)


@given(st.integers(0, 1000))
def test_sum_sr_never_drops_the_epoch_that_its_rule_keeps(seed):
    values = np.random.default_rng(seed).random((20, 2)) * [1e-3, 1]
    epochs, candidates = [sum_sr.SelectorEpoch(n, *each) for n, each in enumerate(values)], {}
    for epoch in epochs[5:]:
        candidates = sum_sr.without_beaten(candidates | {epoch: {}})
    scaled = values / np.ptp(values, axis=0)
    assert sum_sr.best_epoch(epochs, list(candidates)).epoch == 5 + (scaled[5:, 0] - scaled[5:, 1]).argmax()
    assert len(candidates) < 15


@given(st.integers(0, 1000))
def test_sum_srs_summary_is_the_benchmarks_knapsack(seed):
    rng, video = np.random.default_rng(seed), random_video(80)
    cuts = np.sort(rng.choice(video.picks[1:], 15, replace=False))
    video, scores = replace(video, shots=shots_from_cuts(cuts, video.n_frames)), rng.random(80)
    values = np.array([[scores[video.shot_of_step == shot].mean() for shot in range(16)]])
    expected = knapsack(values, video.shot_lengths, 180)[0]
    assert (sum_sr.summary_steps(video, scores, 0.15) == expected[video.shot_of_step]).all()


def test_a_sumgan_aae_model_of_the_first_release_scores_the_same_and_is_marked(pytestconfig):
    path = pytestconfig.rootpath / "tests/fixtures/format-1-baselines/sumgan-aae.safetensors"
    model = vsbench.load_model(path, device="cpu")
    scores = model(replace(random_video(4), features=np.eye(4, 8, dtype=np.float32)))
    assert scores == pytest.approx([0.48044902, 0.48723558, 0.49986234, 0.52352494], abs=1e-7)
    assert "recipe=parallel-decoder" in changed(model.method, model.card.settings)


def test_only_the_released_sumgan_aae_recipe_trains():
    assert get_method("sumgan-aae").upgrade({"recipe": "released"}) == ("sumgan-aae", {"recipe": "released"})
    with pytest.raises(UserError, match="can't be trained"):
        fit("sumgan-aae", VIDEOS, recipe="parallel-decoder")
