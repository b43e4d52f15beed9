"""SUM-Ind (Yaliniz and Ikizler-Cinbis, 2021): DR-DSN with another network and a third reward."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import torch
from torch import Tensor, nn

from vsbench import Checkpoint, Context, Video, Weights
from vsbench.compute import dtype_of, tensor, weights_of
from vsbench_baselines import indrnn, reinforce
from vsbench_baselines.entries.sumind import SumIndConfig
from vsbench_baselines.scoring import CLIP, adam, descend, head_logits, restored, score, shot_spans


class SumInd(nn.Module):
    def __init__(self, dim: int, hidden: int, products: torch.dtype = torch.float32) -> None:
        super().__init__()
        self.products = products
        self.first = indrnn.Layer(dim, hidden, 0)
        self.second = indrnn.Layer(2 * hidden, hidden, 1 / indrnn.BOUND)
        self.head = nn.Linear(2 * hidden, 1)
        nn.init.normal_(self.head.weight, std=0.01)
        nn.init.constant_(self.head.bias, 0.1)

    def forward(self, x: Tensor) -> Tensor:
        return head_logits(self.head, self.second(self.first(x.to(self.products)).to(self.products)))

    def bound_recurrence(self) -> None:
        for layer in (self.first, self.second):
            layer.u.detach().clamp_(-indrnn.BOUND, indrnn.BOUND)


class Reward(reinforce.Rewards):
    def __init__(self, video: Video, config: SumIndConfig, device: str) -> None:
        super().__init__(tensor(video.features, device), config.horizon)
        self.config, (first, size) = config, shot_spans(video)
        self.middles, self.shares = (
            tensor(first + (size - 1) // 2, device),
            tensor(size, device) / video.steps,
        )

    def uniformity(self, kept: Tensor) -> Tensor:
        """exp(-mean over steps of the distance from their shot's middle to the nearest selected step)."""
        steps = torch.arange(kept.shape[1], device=kept.device)
        before = torch.where(kept, steps, -torch.inf).cummax(1).values[:, self.middles]
        after = torch.where(kept, steps, torch.inf).flip(1).cummin(1).values[:, -1 - self.middles]
        return torch.exp(-torch.minimum(self.middles - before, after - self.middles) @ self.shares)

    def __call__(self, kept: Tensor) -> Tensor:
        return (
            self.config.uniformity * self.uniformity(kept)
            + self.config.representativeness * self.representativeness(kept)
            + self.config.diversity * self.diversity(kept)
        )


def fit(train: Sequence[Video], config: SumIndConfig, context: Context) -> Iterator[Checkpoint]:
    rewards = [Reward(video, config, context.device) for video in train]
    videos = [(reward.features.to(dtype_of(context)), reward) for reward in rewards]
    model = SumInd(train[0].features.shape[1], config.hidden, dtype_of(context))
    optimizer = adam(model, config.lr, context.device, clip=math.inf)
    for layer in (model.first, model.second):
        for weight in (*layer.input.parameters(), layer.u):
            weight.register_hook(lambda gradient: gradient.clamp(-CLIP, CLIP))

    def update(loss: Tensor) -> None:
        descend(optimizer, loss)
        model.bound_recurrence()

    for stats in reinforce.epochs(model, update, videos, config, context):
        yield Checkpoint(partial(score, model), stats, partial(weights_of, model))


def load(weights: Weights, config: SumIndConfig, context: Context) -> Checkpoint:
    model = SumInd(weights["first.input.weight"].shape[1], config.hidden, dtype_of(context))
    return restored(model, weights, context.device)
