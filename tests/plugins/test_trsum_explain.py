"""The paper's Figure 11: the one-out loss, the attention rollout, and the command that draws them."""

from dataclasses import replace

import numpy as np
import pytest

import vsbench
from vsbench import Context
from vsbench.jobs.cost import measure
from vsbench.summarization.samples import random_video
from vsbench_trsum import figure, inspection, summarizer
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


def test_the_figure_shows_the_models_scores_and_refuses_what_doesnt_fit(own, cli, refused, pytestconfig):
    model = vsbench.train("trsum", "own.h5", "m.safetensors", settings=SMALL | {"epochs": 1})
    video = vsbench.load_dataset(own).items["video_2"]
    drawn = figure.explain("video_2", "m.safetensors", protocol=own)
    assert drawn.axes[0].lines[0].get_ydata() == pytest.approx(model(video))
    assert "SYNTHETIC" in drawn.get_suptitle()

    command = ["explain", "--protocol", own, "--out", "f.pdf", "--model"]
    cli(*command, "m.safetensors", "video_2")
    assert (own.parent / "f.pdf").read_bytes().startswith(b"%PDF")
    assert "video_1, video_2" in refused(*command, "m.safetensors", "video_99")
    drdsn = pytestconfig.rootpath / "tests/fixtures/format-1/model.safetensors"
    assert "is for trsum" in refused(*command, drdsn, "video_2")
    released = pytestconfig.rootpath / "tests/fixtures/format-1-trsum/model.safetensors"
    assert "Train it again" in refused(*command, released, "video_2")
    assert "--protocol" in refused("explain", "video_2", "--out", "f.pdf", "--model", "m.safetensors")


def test_the_kept_generator_is_not_counted_as_parameters():
    checkpoint = next(summarizer.fit([random_video(60)], PaperConfig(**SMALL), Context(0, "cpu")))
    size = sum(each.numel() for each in summarizer.Summarizer(32, PaperConfig(**SMALL)).parameters())
    assert measure(checkpoint, random_video(20))["parameters"] == size
