"""The summarizers that descend from SUM-GAN."""

from itertools import islice

import numpy as np
import pytest
import torch

from benchmarks.plain_gan import FORMS
from vsbench import Context
from vsbench.core.registry import get_method
from vsbench.summarization.samples import random_video


def fit(name, videos, **settings):
    method = get_method(name)
    return method.fit(videos, method.config(**{"width": 8} | settings), Context(0, "cpu"))


@pytest.mark.parametrize("name", FORMS)
def test_the_updates_are_those_of_the_plain_form(name):
    settings = {"width": 8, "lr": 3e-3} | {
        "sumgan": {"discriminator_skip": 1},
        "csnet": {"decay_after": 1},
        "sum-sr": {"reconstructor_epochs": 2, "epochs": 2},
        "ac-sumgan": {"lr": 3e-4},
    }.get(name, {})
    if name != "sum-sr":
        settings["discriminator_lr"] = 5e-3
    videos = [random_video(steps, seed=steps) for steps in (13, 1, 62 if name == "ac-sumgan" else 6)]
    ours = [each.weights() for each in islice(fit(name, videos, **settings), 3)]
    torch.manual_seed(0)
    plain = FORMS[name](videos, get_method(name).config(**settings), 0)
    for weights, expected in zip(ours[1:], plain, strict=False):
        for key, value in expected.items():
            moved = np.linalg.norm(value - ours[0][key])
            assert np.linalg.norm(weights[key] - value) < 0.01 * moved, key
