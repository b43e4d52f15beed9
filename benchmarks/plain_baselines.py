"""The baselines in the plain form: one video at a time, float32, distances worked out when needed.

They start from given weights and draw as the real ones do, so the tests can hold those to the same updates.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vsbench import Array, Context, Video, Weights
from vsbench.compute import load_weights, weights_of
from vsbench.signals import unit_range
from vsbench_baselines.casum import CaSum
from vsbench_baselines.drdsn import Dsn
from vsbench_baselines.entries.casum import CaSumConfig
from vsbench_baselines.entries.drdsn import DrDsnConfig
from vsbench_baselines.entries.reinforce_family import ReinforceConfig
from vsbench_baselines.entries.segsum import SegSumConfig
from vsbench_baselines.entries.sumind import SumIndConfig
from vsbench_baselines.entries.vasnet import VasNetConfig
from vsbench_baselines.sumind import SumInd
from vsbench_baselines.vasnet import VasNet


def reward_terms(features: Tensor, kept: Tensor, horizon: int = 20) -> tuple[float, float]:
    """Diversity and representativeness."""
    chosen = kept.nonzero()[:, 0]
    if not len(chosen):
        return 0, 0
    dissimilarity = (1 - features @ features.T)[chosen][:, chosen]
    dissimilarity[(chosen[:, None] - chosen).abs() > horizon] = 1
    diversity = dissimilarity.fill_diagonal_(0).sum() / max(1, len(chosen) * (len(chosen) - 1))
    squares = features.square().sum(1)
    distances = squares[:, None] + squares - 2 * features @ features.T
    return diversity.item(), torch.exp(-distances[:, chosen].amin(1).mean()).item()


def uniformity(video: Video, kept: Tensor) -> float:
    shot, chosen = video.shot_of_step, kept.nonzero()[:, 0].numpy()
    middles = (shot.searchsorted(shot) + shot.searchsorted(shot, "right") - 1) // 2
    return float(np.exp(-np.abs(middles[:, None] - chosen).min(1).mean())) if len(chosen) else 0


def started(model: nn.Module, start: Weights, lr: float) -> torch.optim.Adam:
    load_weights(model, start)
    return torch.optim.Adam(model.parameters(), lr, weight_decay=1e-5)


def policy_losses(
    videos: Sequence[Video],
    scores_of: Callable[[Tensor], Tensor],
    reward_of: Callable[[Video, Tensor, Tensor], float],
    config: ReinforceConfig,
    seed: int,
) -> Iterator[Tensor]:
    """The loss of each update in turn, for ever."""
    inputs = [torch.tensor(video.features) for video in videos]
    baselines, rng = [0.0] * len(videos), np.random.default_rng(seed)
    while True:
        for index in rng.permutation(len(videos)):
            scores = scores_of(inputs[index])
            loss, rewards = config.beta * (scores.mean() - config.delta) ** 2, []
            for draw in torch.tensor(rng.random((config.episodes, len(scores)), np.float32)):
                kept = draw < scores
                rewards.append(reward_of(videos[index], inputs[index], kept))
                log_probability = torch.where(kept, scores, 1 - scores).log().mean()
                loss = loss - log_probability * (rewards[-1] - baselines[index])
            baselines[index] = 0.9 * baselines[index] + 0.1 * float(np.mean(rewards))
            yield loss


def drdsn(videos: Sequence[Video], config: DrDsnConfig, start: Weights, seed: int) -> Iterator[Weights]:
    def reward(_: Video, features: Tensor, kept: Tensor) -> float:
        return sum(reward_terms(features, kept)) / 2

    def scores(x: Tensor) -> Tensor:
        return model.head(model.lstm(x)[0])[:, 0].sigmoid()

    model = Dsn(videos[0].features.shape[1], config.hidden)
    optimizer, losses = started(model, start, config.lr), policy_losses(videos, scores, reward, config, seed)
    while True:
        for loss in islice(losses, len(videos)):
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 5.0)
            optimizer.step()
        yield weights_of(model)


def sumind_scores(model: SumInd, x: Tensor) -> Tensor:
    for layer in (model.first, model.second):
        ahead, back = layer.input(x).chunk(2, 1)
        states = [torch.zeros_like(layer.u)]
        for inputs in torch.cat([ahead, back.flip(0)], 1):
            states.append((inputs + layer.u * states[-1]).relu())
        ahead, back = torch.stack(states[1:]).chunk(2, 1)
        x = layer.norm(torch.cat([ahead, back.flip(0)], 1))
    return model.head(x)[:, 0].sigmoid()


def sumind(videos: Sequence[Video], config: SumIndConfig, start: Weights, seed: int) -> Iterator[Weights]:
    def reward(video: Video, features: Tensor, kept: Tensor) -> float:
        terms = (*reward_terms(features, kept), uniformity(video, kept))
        return float(np.dot(terms, [config.diversity, config.representativeness, config.uniformity]))

    model = SumInd(videos[0].features.shape[1], config.hidden)
    optimizer = started(model, start, config.lr)
    losses = policy_losses(videos, partial(sumind_scores, model), reward, config, seed)
    while True:
        for loss in islice(losses, len(videos)):
            optimizer.zero_grad()
            loss.backward()
            for layer in (model.first, model.second):
                nn.utils.clip_grad_value_([*layer.input.parameters(), layer.u], 5.0)
            optimizer.step()
            model.bound_recurrence()
        yield weights_of(model)


def casum_scores(model: CaSum, x: Tensor) -> Tensor:
    attention = (model.query(x) @ model.key(x).T).softmax(1)
    uniqueness = F.normalize(torch.special.entr(attention.detach()).sum(1), p=1, dim=0)
    block = torch.arange(len(x)) // model.block
    inside = block[:, None] == block
    weights = (1 - F.normalize(x) @ F.normalize(x).T) * ~inside
    diversity = (attention * weights).sum(1) / weights.sum(1).clamp_min(1e-6)
    attended = ((attention + diversity) * inside) @ model.value(x)
    y = model.out(torch.cat([attended, uniqueness[:, None], diversity.detach()[:, None]], 1)) + x
    y = model.hidden(model.norm1(F.dropout(y, model.rate))).relu()
    return model.head(model.norm2(F.dropout(y, model.rate)))[:, 0].sigmoid()


def on_length(
    inputs: Sequence[Tensor], config: CaSumConfig, start: Weights, decay_every: int
) -> Iterator[Weights]:
    model = CaSum(inputs[0].shape[1], config)
    optimizer = started(model, start, config.lr)
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, decay_every)
    while True:
        optimizer.zero_grad()
        for features in inputs:
            (casum_scores(model, features).mean() - config.delta).abs().backward()
        nn.utils.clip_grad_norm_(model.parameters(), 5.0)
        optimizer.step()
        schedule.step()
        yield weights_of(model)


def casum(videos: Sequence[Video], config: CaSumConfig, start: Weights, seed: int) -> Iterator[Weights]:
    return on_length([torch.tensor(video.features) for video in videos], config, start, config.epochs)


def segsum(videos: Sequence[Video], config: SegSumConfig, start: Weights, seed: int) -> Iterator[Weights]:
    def pooled(video: Video) -> Tensor:
        shots = video.shot_of_step
        return torch.stack([torch.tensor(video.features[shots == each]).amax(0) for each in np.unique(shots)])

    return on_length(list(map(pooled, videos)), config, start, config.decay_every)


def vasnet_scores(model: VasNet, x: Tensor) -> Tensor:
    def norm(layer: nn.LayerNorm, y: Tensor) -> Tensor:
        y = F.dropout(y, model.rate)
        return layer.weight * (y - y.mean(1, keepdim=True)) / (y.std(1, keepdim=True) + 1e-6) + layer.bias

    attention = F.dropout((0.06 * model.query(x) @ model.key(x).T).softmax(1), model.rate)
    y = model.hidden(norm(model.norm1, model.out(attention.T @ model.value(x)) + x)).relu()
    return model.head(norm(model.norm2, y))[:, 0].sigmoid()


def vasnet(
    videos: Sequence[Video], config: VasNetConfig, start: Weights, seed: int, labels: Sequence[Array]
) -> Iterator[Weights]:
    inputs = [torch.tensor(video.features) for video in videos]
    targets = [torch.tensor(unit_range(each)).float() for each in labels]
    model, rng = VasNet(inputs[0].shape[1], config), np.random.default_rng([seed, 1])
    optimizer = started(model, start, config.lr)
    while True:
        for index in rng.permutation(len(videos)):
            optimizer.zero_grad()
            F.mse_loss(vasnet_scores(model, inputs[index]), targets[index]).backward()
            optimizer.step()
        yield weights_of(model)


def trainer(
    name: str, videos: Sequence[Video], config: object, start: Weights, context: Context
) -> Iterator[Weights]:
    """The named method's weights after each epoch."""
    plain = {"drdsn": drdsn, "sum-ind": sumind, "casum": casum, "segsum": segsum}
    return (plain | {"vasnet": partial(vasnet, labels=context.labels)})[name](
        videos, config, start, context.seed
    )
