"""The CUDA path. All but the first two tests need a card."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
import torch

from vsbench import Context, UserError
from vsbench.compute import device
from vsbench.core.registry import get_method
from vsbench.summarization.samples import random_video

needs_a_card = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
CUDA_13 = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"]
QUICK = {
    "trsum": {"generator_batch": 4, "generator_epochs": 3, "batch": 4, "window": 64},
    "trsum-paper": {
        "generator_batch": 4,
        "generator_epochs": 3,
        "batch": 4,
        "window": 64,
        "generator_lr": 1e-4,
    },
    "drdsn": {},
    "casum": {},
    "sum-ind": {},
    "vasnet": {},
    "sumgan-aae": {"width": 16},
}


@pytest.mark.parametrize(
    ("capability", "built_for", "expected"),
    [
        ((7, 0), CUDA_13, False),
        ((7, 5), CUDA_13, True),
        ((8, 9), CUDA_13, True),
        ((11, 0), CUDA_13, False),
        ((13, 0), CUDA_13, True),
        ((9, 0), ["sm_90a"], True),
        ((9, 4), ["gfx90a", "gfx942"], True),
    ],
)
def test_which_cards_a_build_of_torch_runs_on(capability, built_for, expected):
    assert device.has_kernels(capability, built_for) is expected


def test_an_old_card_is_told_what_to_install(monkeypatch):
    card = {
        "is_available": True,
        "get_device_capability": (7, 0),
        "get_arch_list": CUDA_13,
        "get_device_name": "V100",
    }
    for name, answer in card.items():
        monkeypatch.setattr(torch.cuda, name, lambda answer=answer: answer)
    with pytest.raises(UserError, match=r"(?s)no kernels for this V100 \(sm_70\).*CUDA 12\.6"):
        device.prepare("auto")
    assert device.prepare("cpu") == "cpu"


def checkpoints(name, precision, copies=1):
    method = get_method(name)
    videos = [random_video(steps, 128, seed=steps) for steps in (1, 40, 150, 400)] * copies
    context = Context(0, "cuda", precision, labels=[each.features[:, 0] for each in videos])
    return method.fit(videos, replace(method.config(), epochs=4, **QUICK[name]), context)


@needs_a_card
def test_float32_is_not_rounded_to_tf32():
    torch.manual_seed(0)
    lstm, x, card = torch.nn.LSTM(512, 512), torch.randn(64, 32, 512), device.prepare("cuda")
    expected = lstm(x)[0]
    assert (lstm.to(card)(x.to(card))[0].cpu() - expected).norm() / expected.norm() < 1e-5


@needs_a_card
@pytest.mark.parametrize("name", QUICK)
def test_bfloat16_gives_finite_scores_and_no_warning(name):
    with warnings.catch_warnings(action="error"):
        last = list(checkpoints(name, "bfloat16"))[-1]
        assert np.isfinite(last.predict(random_video(100, 128))).all()


@needs_a_card
@pytest.mark.parametrize("name", QUICK)
def test_the_host_waits_only_for_an_epochs_statistics(name):
    training = checkpoints(name, "auto", copies=3)
    next(training), next(training)
    with warnings.catch_warnings(record=True, action="always") as caught:
        torch.cuda.set_sync_debug_mode("warn")
        try:
            stats = next(training).stats
        finally:
            torch.cuda.set_sync_debug_mode("default")
    assert 1 <= sum("called a synchronizing" in str(each.message) for each in caught) <= len(stats)
