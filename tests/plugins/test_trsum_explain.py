"""The paper's Figure 11: the one-out loss, the attention rollout, and the command that draws them."""

from dataclasses import replace

import numpy as np
import pytest

from vsbench import Context
from vsbench.summarization.samples import random_video
from vsbench_trsum import inspection, summarizer
from vsbench_trsum.config import PaperConfig, TrSumConfig

SMALL = {"window": 16, "width": 16, "heads": 2, "generator_epochs": 1, "epochs": 0}


def trained(config):
    context = Context(0, "cpu", "float32")
    return next(summarizer.fit([random_video(60)], config, context)).weights(), config, context


def test_the_one_out_loss_is_highest_where_a_frame_is_unlike_its_neighbours():
    video = random_video(40)
    features = video.features[[0] * 21 + [1] + [0] * 18]
    losses = inspection.one_out_losses(*trained(TrSumConfig(**SMALL)), replace(video, features=features))
    assert losses.shape == (40,)
    assert losses.argmax() == 21
    assert losses[:16].max() < 0.01


def test_an_untrained_layers_rollout_is_half_its_distance_bias():
    found = inspection.rollout(*trained(TrSumConfig(**SMALL, layers=1, nearness=2)), random_video(4))
    attention = np.array([1, 1, 1 / 4, 1 / 9])
    assert found[0] == pytest.approx((attention / attention.sum() + [1, 0, 0, 0]) / 2, abs=0.005)


@pytest.mark.parametrize("config", [TrSumConfig(**SMALL), PaperConfig(**SMALL)])
@pytest.mark.parametrize(("steps", "cells"), [(1, 1), (17, 17), (600, 512)])
def test_any_video_gets_a_rollout_of_bounded_size(config, steps, cells):
    model, video = trained(config), random_video(steps)
    assert inspection.rollout(*model, video).sum(1) == pytest.approx(np.ones(cells))
    assert np.isfinite(inspection.one_out_losses(*model, video)).all()
