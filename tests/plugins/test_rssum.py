import json
import math
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import vsbench
from vsbench import Context
from vsbench.core.settings import changed
from vsbench.summarization.samples import random_video
from vsbench_trsum.rssum import scoring, training, windows
from vsbench_trsum.rssum.config import RsSumConfig
from vsbench_trsum.rssum.model import Generator

SMALL = RsSumConfig(window=16, width=16, heads=2, passes=2, mask_window=3)
KINDS = st.sampled_from([("reformer", 1), ("reformer", 2), ("post-norm", 1), ("post-norm", 2)])


def test_it_has_the_released_size():
    with torch.device("meta"):
        assert round(sum(each.numel() for each in Generator(1024, RsSumConfig()).parameters()), -4) == 3.94e6


def test_windows_by_hand():
    scored = windows.for_scoring(400, 128)
    assert scored[:, 0].tolist() == [0, 1, 2, 3, 0, 90, 180, 270]
    assert scored[1].tolist() == [*range(1, 400, 4), *[-1] * 28]
    assert scored[-1].tolist() == list(range(270, 398))
    rng = np.random.default_rng(0)
    crops = np.array([windows.for_training(400, 128, rng)[4:, 0] for _ in range(500)])
    assert (crops.min(0).tolist(), crops.max(0).tolist()) == ([0, 56, 112, 168], [64, 120, 176, 232])
    assert len(windows.for_training(192, 128, rng)) == 2


@given(st.integers(1, 300), st.integers(2, 40))
def test_windows_cover_the_video_and_none_is_empty(steps, length):
    for cut in (
        windows.for_scoring(steps, length),
        windows.for_training(steps, length, np.random.default_rng(0)),
    ):
        assert set(cut.ravel()) - {-1} == set(range(steps))
        assert (cut[:, 0] >= 0).all()


@given(st.lists(st.integers(1, 25), min_size=1, max_size=8), st.floats(0.05, 1), st.integers(0, 99))
def test_runs_are_those_of_a_plain_loop(sizes, ratio, seed):
    shots = np.append(np.repeat(np.arange(len(sizes)), sizes), [-1, -1])
    expected, total = np.full(len(shots), -1), 0
    for step in np.random.default_rng(seed).permuted(np.arange(len(shots))[None], axis=1)[0]:
        if shots[step] >= 0 and expected[step] < 0 and total < ratio * sum(sizes):
            nearest = sorted(np.flatnonzero(shots == shots[step]), key=lambda each: abs(each - step))[:9]
            expected[nearest], total = step, total + len(nearest)
    runs = windows.runs(shots[None], RsSumConfig(mask_ratio=ratio), np.random.default_rng(seed))
    assert runs[0].tolist() == expected.tolist()


def test_a_full_window_is_scored_in_six_groups_of_twenty():
    groups = scoring.hidden_groups(128, RsSumConfig(), np.random.default_rng(0))
    assert groups.shape == (600, 20)
    assert {len(set(shuffle)) for shuffle in groups.reshape(100, -1)} == {120}


def step_losses(model, shown, targets):
    """(steps,), from a pass with a token for every step of one window."""
    rebuilt = model(shown[None], torch.ones(1, 1, len(shown)), len(shown))[0]
    return (rebuilt - targets).abs().mean(1) + 1 - torch.cosine_similarity(rebuilt, targets)


@settings(max_examples=12)
@given(st.integers(2, 16), KINDS)
def test_a_pass_has_the_loss_that_a_token_for_every_step_would_give(steps, kind):
    config = replace(SMALL, layer=kind[0], layers=kind[1])
    model, window = Generator(32, config), torch.tensor(random_video(steps).features)
    groups = torch.tensor(scoring.hidden_groups(steps, config, np.random.default_rng(0)))
    expected = [step_losses(model, window.index_fill(0, each, 0), window)[each].mean() for each in groups]
    torch.testing.assert_close(scoring.pass_losses(model, window, groups, config), torch.stack(expected))


def test_scaling_keeps_the_order_and_no_step_gets_zero_by_its_place():
    model, video, context = Generator(32, SMALL), random_video(40), Context(0, "cpu", "float32")
    raw = scoring.score(model, SMALL, context, video)
    assert raw.min() > 1 / (1 + math.exp(3))
    scaled = scoring.score(model, replace(SMALL, scaling="min-max"), context, video)
    assert scaled == pytest.approx((raw - raw.min()) / np.ptp(raw))


@settings(max_examples=12)
@given(st.integers(1, 60), KINDS, st.sampled_from(["fixed", "dynamic"]))
def test_the_gradient_is_what_a_token_for_every_step_would_give(steps, kind, masking):
    config, context = (
        replace(SMALL, layer=kind[0], layers=kind[1], masking=masking),
        Context(steps, "cpu", "float32"),
    )
    model, rng, losses = Generator(32, config), np.random.default_rng(steps), []
    batch = training.shuffled_windows([random_video(steps), random_video(40)], config.window, rng)
    masked = training.corrupt(batch, config, rng)
    for (video, held), positions, scored in zip(*masked, strict=True):
        targets, real = torch.tensor(video.features[held]), slice(len(held))
        inputs = torch.nn.functional.pad(targets, (0, 0, 0, 1))[positions[real]]
        losses.append(step_losses(model, inputs, targets)[scored[real]])
    expected = torch.cat(losses).mean()
    with mock.patch.object(training, "CPU_WINDOWS", 3):
        loss = training.backward(model, masked, config, context)
    assert loss.item() == pytest.approx(expected.item(), rel=1e-5)
    wanted = torch.autograd.grad(expected, list(model.parameters()))
    torch.testing.assert_close([each.grad for each in model.parameters()], list(wanted), atol=1e-5, rtol=1e-3)


def test_it_learns_to_rebuild_a_step_from_its_own_video():
    # No one guess is near all four videos, so only reading the visible steps can bring the loss below 0.5.
    videos = [replace(random_video(40), features=np.eye(4, dtype="f")[[each] * 40]) for each in range(4)]
    context = Context(0, "cpu", "float32")
    list(training.fit(videos, replace(SMALL, generator_epochs=60), context))
    losses = [point["loss"] for point in context.curves["generator"]]
    assert np.mean(losses[-5:]) < 0.3 < losses[0]


@pytest.mark.parametrize("name", ["rssum", "rssum-two-layers"])
def test_a_model_of_the_first_release_is_scored_by_the_released_rule(pytestconfig, name):
    path = pytestconfig.rootpath / f"tests/fixtures/format-1-baselines/{name}.safetensors"
    loaded, video = vsbench.load_model(path, device="cpu", precision="float32"), random_video(30, 8)
    assert "layer=post-norm" in changed(loaded.method, loaded.card.settings)
    expected = json.loads((path.parents[1] / "first-updates/format-1-rssum-scores.json").read_text())[name]
    assert loaded(video) == pytest.approx(expected, abs=1e-6)
