"""Windows, masking, the schedule and the policy gradient, each against what it is meant to do."""

import math
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from vsbench.compute.counting import Counter
from vsbench.summarization.samples import random_video
from vsbench_trsum import masking, windows
from vsbench_trsum.config import PaperConfig, TrSumConfig
from vsbench_trsum.frame_terms import FrameTerms
from vsbench_trsum.model import Summarizer
from vsbench_trsum.policy import advantages, move_baselines, nearby_mean, policy_logits, policy_loss
from vsbench_trsum.products import linear
from vsbench_trsum.projection import fit_projection, project
from vsbench_trsum.shared.losses import frame_losses
from vsbench_trsum.shared.schedule import learning_rate


@pytest.mark.parametrize("config", [PaperConfig(), TrSumConfig(width=0)])
def test_the_full_width_summarizer_has_the_papers_size(config):
    with torch.device("meta"):
        assert sum(each.numel() for each in Summarizer(1024, config).parameters()) == 37_789_697


def test_windows_by_hand():
    assert windows.sequential(7, 4, -1).tolist() == [[0, 1, 2, -1], [3, 4, 5, 6]]
    assert windows.dilated(7, 3).tolist() == [[0, 3, 6], [1, 4, -1], [2, 5, -1]]


@given(st.integers(1, 600), st.integers(2, 130), st.integers(-65, 65))
def test_each_kind_of_window_covers_every_frame_once(steps, length, shift):
    for frames in (windows.sequential(steps, length, shift), windows.dilated(steps, length)):
        assert sorted(frames[frames >= 0]) == list(range(steps))
        assert (frames[:, 0] >= 0).all()
        assert (np.diff((frames >= 0).astype(int)) <= 0).all()


def test_an_epoch_shifts_afresh_and_keeps_videos_apart():
    videos, rng = [random_video(50), random_video(37)], np.random.default_rng(0)
    first, second = (windows.for_epoch(videos, 16, rng) for _ in range(2))
    assert set(first.frames[:, 0]) != set(second.frames[:, 0])
    assert np.bincount(first.frames[first.frames >= 0]).tolist() == [2] * 87
    assert ((first.frames >= 50).any(1) == first.video).all()


def masked(config, count=600, shot=8):
    frames, rng = np.arange(count * 128).reshape(count, 128), np.random.default_rng(0)
    runs = masking.candidates(frames // shot, config, rng)
    return frames, runs, masking.corrupt(frames, runs, rng)


@pytest.mark.parametrize(
    ("config", "size"),
    [
        (TrSumConfig(), 4),
        (TrSumConfig(masking="fixed", mask_window=2), 2),
        (TrSumConfig(masking="random"), 1),
    ],
)
def test_masking_hits_its_ratio_and_shares(config, size):
    frames, runs, shown = masked(config)
    chosen = runs >= 0
    assert (chosen.sum(1) == 32).all()
    assert (np.bincount(runs[chosen]) == size).all()
    assert (shown == frames)[~chosen].all()
    replaced = chosen & (shown >= 0) & (shown != frames)
    shares = [(shown < 0)[chosen].mean(), replaced[chosen].mean(), (shown == frames)[chosen].mean()]
    assert shares == pytest.approx([0.8, 0.1, 0.1], abs=0.02)
    assert not chosen.flat[shown[replaced]].any()
    assert (shown[replaced] // 128 == frames[replaced] // 128).all()
    by_run = np.stack([shown < 0, replaced])[:, chosen][:, runs[chosen].argsort()].reshape(2, -1, size)
    assert (by_run == by_run[..., :1]).all()


def test_a_run_stays_in_its_shot_and_masking_stops_when_shots_run_out():
    _, runs, _ = masked(TrSumConfig(mask_ratio=0.9), count=20)
    assert ((runs >= 0).reshape(-1, 8).sum(1) == 4).all()


@given(st.integers(1, 40), st.integers(1, 12), st.sampled_from(["dynamic", "fixed", "random"]))
def test_masking_leaves_padding_alone(steps, shot, kind):
    frames, rng = windows.sequential(steps, 16, 5), np.random.default_rng(steps)
    runs = masking.candidates(np.where(frames < 0, -1, frames // shot), TrSumConfig(masking=kind), rng)
    assert (runs[frames < 0] == -1).all()
    assert (runs >= 0).any(1).all()
    assert (masking.corrupt(frames, runs, rng)[frames < 0] == -1).all()


def test_the_schedule_is_the_papers():
    rates = [learning_rate(epoch, PaperConfig()) for epoch in (0, 50, 100, 550, 1000)]
    assert rates == pytest.approx([0, 0.005, 0.01, 0.005, 0])


@pytest.mark.parametrize(
    ("loss", "reduction", "expected"),
    [
        ("ce", "mean", 0.4),
        ("l1", "mean", 3),
        ("mse", "mean", 10),
        ("l1+ce", "mean", 3.4),
        ("mse+ce", "mean", 10.4),
        ("l1+ce", "sum", 0.8 + 6),
    ],
)
def test_losses_by_hand(loss, reduction, expected):
    rebuilt, target = torch.tensor([[[3.0, 4]] * 3]), torch.tensor([[[1.0, 0]] * 3])
    config = TrSumConfig(loss=loss, loss_reduction=reduction)
    losses = frame_losses(rebuilt, target, torch.tensor([2]), config)
    assert losses[0].tolist() == pytest.approx([expected] * 3)


@pytest.mark.parametrize("squared", [False, True])
def test_the_written_out_backward_pass_is_autograds(squared):
    torch.manual_seed(0)
    rebuilt, target = torch.randn(5, 7, requires_grad=True), torch.nn.functional.normalize(torch.randn(5, 7))
    error = rebuilt - target
    plain = 1 - torch.cosine_similarity(rebuilt, target), (error**2 if squared else error.abs()).sum(1)
    outer = list(torch.randn(2, 5))
    ours = FrameTerms.apply(rebuilt, target, squared)
    torch.testing.assert_close(*(torch.autograd.grad(terms, rebuilt, outer) for terms in (ours, plain)))


@pytest.mark.parametrize(("kind", "scale"), [("sum", 1), ("mean", 4)])
def test_the_policy_gradient_is_the_exact_gradient(kind, scale):
    torch.manual_seed(0)
    logits = torch.randn(1, 4, dtype=torch.float64, requires_grad=True)
    actions, rewards = (
        torch.tensor(list(product([False, True], repeat=4))),
        torch.rand(16, dtype=torch.float64),
    )
    chance = torch.where(actions, logits.sigmoid(), 1 - logits.sigmoid()).prod(1)
    objective = 0.1 * (logits.sigmoid().mean() - 0.2).abs() - chance @ rewards / scale

    config, real = TrSumConfig(log_probability=kind, beta=0.1, delta=0.2), torch.ones(1, 4, dtype=torch.bool)
    losses = [
        policy_loss(logits, real, a[None, None], r.view(1, 1, 1) - 0.3, config)
        for a, r in zip(actions, rewards, strict=True)
    ]
    estimate = chance.detach() @ torch.cat(losses)
    torch.testing.assert_close(torch.autograd.grad(estimate, logits), torch.autograd.grad(objective, logits))


def test_centred_logits_ignore_padding_and_a_common_rise():
    logits, real = torch.tensor([[1.0, 3, 99]]), torch.tensor([[True, True, False]])
    for rise in (0, 7):
        centred = policy_logits(logits + rise, real, TrSumConfig(delta=0.2))
        assert centred[0, :2].tolist() == pytest.approx([math.log(0.25) - 1, math.log(0.25) + 1])


@pytest.mark.parametrize(
    ("baseline", "expected"), [("moving", [[0, 0.2], [0.2, 0.2]]), ("episodes", [[-1, 0], [1, 0]])]
)
def test_advantages_by_hand(baseline, expected):
    rewards, moving = torch.tensor([[0.1, 0.4], [0.3, 0.4]]), torch.tensor([0.1, 0.2])
    found = advantages(rewards[..., None], torch.ones(2, 1), moving, TrSumConfig(baseline=baseline))
    assert found[..., 0].numpy() == pytest.approx(np.array(expected), abs=1e-6)


def test_a_frame_answers_for_the_losses_near_it():
    losses, real = torch.tensor([[[3.0, 0, 0, 0]]]), torch.tensor([[True, True, True, False]])
    halving = nearby_mean(losses, real, 1 / math.log(2))
    assert halving[0, 0, :3].tolist() == pytest.approx([3 / 1.75, 1.5 / 2, 0.75 / 1.75])
    assert nearby_mean(losses, real, 0)[0, 0].tolist() == [1] * 4


@given(st.integers(1, 30), st.sampled_from([32, 64]))
def test_a_wide_enough_projection_keeps_the_cosines_of_centred_frames(dim, width):
    videos = [random_video(40, dim + 1, seed) for seed in range(2)]
    projection = fit_projection(videos, TrSumConfig(width=width), np.random.default_rng(dim))
    features = torch.tensor(np.concatenate([video.features for video in videos]))
    centred, projected = (
        torch.nn.functional.normalize(features - features.mean(0)),
        project(features, projection),
    )
    torch.testing.assert_close(projected @ projected.T, centred @ centred.T, atol=1e-4, rtol=0)
    assert projected.sum(1).abs().max() < 1e-5


@given(st.lists(st.tuples(st.integers(0, 3), st.floats(0, 1)), min_size=1, max_size=16))
def test_baselines_move_once_for_each_window(updates):
    expected = [0.1, 0.2, 0.3, 0.4]
    videos, rewards = (torch.tensor(column) for column in zip(*updates, strict=True))
    moved = move_baselines(torch.tensor(expected), videos, rewards, 0.1)
    for video, reward in updates:
        expected[video] = 0.9 * expected[video] + 0.1 * reward
    assert moved.tolist() == pytest.approx(expected, abs=1e-6)


@given(st.integers(1, 70), st.integers(1, 40), st.integers(1, 40))
def test_the_quick_linear_layer_is_torchs(rows, inputs, outputs):
    torch.manual_seed(rows)
    given = [torch.randn(shape, requires_grad=True) for shape in ((rows, inputs), (outputs, inputs), outputs)]
    ours, plain, outer = linear(*given), torch.nn.functional.linear(*given), torch.randn(rows, outputs)
    torch.testing.assert_close(
        *([y, *torch.autograd.grad(y, given, outer)] for y in (ours, plain)), atol=1e-4, rtol=0
    )
    with Counter() as counter:
        linear(*given)
    assert counter.multiply_adds == rows * inputs * outputs


@pytest.mark.skipif(torch.backends.cpu.get_cpu_capability() != "AVX512", reason="no AVX-512")
def test_torch_still_has_the_private_call_that_makes_the_linear_layer_quick():
    out = linear(torch.ones(2, 3), torch.ones(4, 3, requires_grad=True), torch.ones(4))
    assert out.grad_fn.name() == "_LinearBackward"
