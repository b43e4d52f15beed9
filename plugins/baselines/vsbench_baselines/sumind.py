"""SUM-Ind (Yaliniz and Ikizler-Cinbis, 2021): DR-DSN with another network and a third reward.

It runs in float32, which its long sums over steps need.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import torch
from torch import Tensor, nn

from vsbench import Checkpoint, Context, Video, Weights
from vsbench.compute import tensor
from vsbench_baselines.entries.sumind import SumIndConfig
from vsbench_baselines.reinforce import Reinforce, diversity, representativeness
from vsbench_baselines.scoring import Head, checkpoint, restored
from vsbench_baselines.shots import shot_spans

BOUND = 2 ** (1 / 1024)
"""The greatest recurrent weight, with which a unit doubles in 1,024 steps."""


def second_half_reversed(x: Tensor) -> Tensor:
    """(steps, units), with the second half of the units reversed in time."""
    ahead, back = x.chunk(2, 1)
    return torch.cat([ahead, back.flip(0)], 1)


class IndRnn(nn.Module):
    """Independently recurrent units (Li et al., 2018), half of which read backwards, then batch norm."""

    def __init__(self, dim: int, hidden: int, least_u: float) -> None:
        super().__init__()
        self.input, self.norm = nn.Linear(dim, 2 * hidden), nn.BatchNorm1d(2 * hidden)
        self.u = nn.Parameter(torch.empty(2 * hidden).uniform_(least_u, BOUND))
        nn.init.normal_(self.input.weight, std=0.01)
        nn.init.zeros_(self.input.bias)

    def forward(self, x: Tensor) -> Tensor:
        """(steps, dim) to (steps, 2 x hidden)."""
        u, state, states = self.u, torch.zeros_like(self.u), []
        for step in second_half_reversed(self.input(x)):
            state = torch.addcmul(step, u, state).relu_()  # h[t] = relu(W x[t] + b + u * h[t - 1])
            states.append(state)
        # One step has no variance, so it takes the running statistics.
        self.norm.train(self.training and len(x) > 1)
        normal: Tensor = self.norm(second_half_reversed(torch.stack(states)))
        return normal


class SumInd(nn.Module):
    def __init__(self, dim: int, hidden: int) -> None:
        super().__init__()
        self.first = IndRnn(dim, hidden, least_u=0)
        self.second = IndRnn(2 * hidden, hidden, least_u=1 / BOUND)
        self.head = Head(2 * hidden)
        nn.init.normal_(self.head.weight, std=0.01)
        nn.init.constant_(self.head.bias, 0.1)

    def forward(self, features: Tensor) -> Tensor:
        """(steps, dim) to (steps,) logits, whose sigmoids are the scores."""
        logits: Tensor = self.head(self.second(self.first(features)))
        return logits


def uniformity(video: Video, kept: Tensor) -> Tensor:
    """exp(-mean over steps of the distance from their shot's middle to the nearest selected step)."""
    first, size = (tensor(each, kept.device) for each in shot_spans(video))
    middles = first + (size - 1) // 2
    distances = (middles[:, None] - torch.arange(video.steps, device=kept.device)).abs()
    nearest = (distances + torch.where(kept, 0, torch.inf)[:, None]).amin(2)  # (episodes, shots)
    return torch.exp(-nearest @ (size / video.steps))


def reward(video: Video, features: Tensor, kept: Tensor, config: SumIndConfig) -> Tensor:
    """(episodes,), for the video's (steps, dim) features and (episodes, steps) selections."""
    similarity = features @ features.T
    return (
        config.uniformity * uniformity(video, kept)
        + config.representativeness * representativeness(similarity, kept)
        + config.diversity * diversity(similarity, kept, config.horizon)
    )


def fit(train: Sequence[Video], config: SumIndConfig, context: Context) -> Iterator[Checkpoint]:
    model = SumInd(train[0].dim, config.hidden).to(context.device)
    optimizer = torch.optim.Adam(model.parameters(), config.lr, weight_decay=1e-5, fused=True)
    layers = model.first, model.second
    reinforce = Reinforce(len(train), config, context)

    yield checkpoint(model, context)
    for _ in range(config.epochs):
        for index in reinforce.shuffled_videos():
            features = tensor(train[index].features, context.device)
            loss = reinforce.loss(
                index, model(features), partial(reward, train[index], features, config=config)
            )

            optimizer.zero_grad()
            loss.backward()
            for layer in layers:
                nn.utils.clip_grad_value_([*layer.input.parameters(), layer.u], 5.0)
            optimizer.step()
            for layer in layers:
                layer.u.detach().clamp_(-BOUND, BOUND)
        yield checkpoint(model, context, reward=reinforce.latest_rewards.mean().item())


def load(weights: Weights, config: SumIndConfig, context: Context) -> Checkpoint:
    return restored(SumInd(weights["first.input.weight"].shape[1], config.hidden), weights, context)
