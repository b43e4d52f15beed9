"""The summarizers that descend from SUM-GAN."""

from dataclasses import replace

import pytest
import torch

from vsbench import Context
from vsbench.summarization.samples import random_video
from vsbench_baselines.gan import sumgan
from vsbench_baselines.gan.config import SumGanConfig


def test_sumgan_losses_by_hand():
    losses = sumgan.losses(torch.tensor([0.1, 0.3]), torch.tensor(2.0), torch.tensor([0.9, 0.4]), delta=0.5)
    expected = {"encoder": 2.3, "decoder": 2.36, "discriminator": 0.01 + 0.16}
    assert {name: loss.item() for name, loss in losses.items()} == pytest.approx(expected)


def test_each_sumgan_update_reaches_its_own_part_and_the_compression():
    torch.manual_seed(0)
    model = sumgan.SumGan(32, SumGanConfig(width=8))
    parts = model.parts()
    for name, part in parts.items():
        gradients = torch.autograd.grad(model(torch.tensor(random_video(12).features), name), part)
        assert sum(each.abs().sum() > 0 for each in gradients) >= len(part) - 1  # softmax ignores one bias
    assert set.intersection(*map(set, parts.values())) == set(model.scorer.compress.parameters())


def test_sumgan_moves_its_mean_score_to_delta():
    config = replace(SumGanConfig(), width=8, epochs=12, delta=0.2, lr=0.01)
    video = random_video(20)
    means = [each.predict(video).mean() for each in sumgan.fit([video] * 2, config, Context())]
    assert abs(means[-1] - 0.2) < 0.1 < abs(means[0] - 0.2)
