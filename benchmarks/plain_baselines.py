"""DR-DSN and CA-SUM in the plain form: one video at a time, float32, distances worked out when needed.

They start from given weights and draw as the real ones do, so the tests can hold those to the same updates.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vsbench import Video, Weights
from vsbench.compute import load_weights, weights_of
from vsbench_baselines.casum import CaSum
from vsbench_baselines.config import CaSumConfig, DrDsnConfig
from vsbench_baselines.drdsn import Dsn


def drdsn_reward(features: Tensor, kept: Tensor, horizon: int = 20) -> Tensor:
    chosen = kept.nonzero()[:, 0]
    if not len(chosen):
        return torch.zeros(())
    dissimilarity = (1 - features @ features.T)[chosen][:, chosen]
    dissimilarity[(chosen[:, None] - chosen).abs() > horizon] = 1
    diversity = dissimilarity.fill_diagonal_(0).sum() / max(1, len(chosen) * (len(chosen) - 1))
    squares = features.square().sum(1)
    distances = squares[:, None] + squares - 2 * features @ features.T
    return (diversity + torch.exp(-distances[:, chosen].amin(1).mean())) / 2


def drdsn(videos: Sequence[Video], config: DrDsnConfig, start: Weights, seed: int) -> Iterator[Weights]:
    inputs = [torch.tensor(video.features) for video in videos]
    model = Dsn(inputs[0].shape[1], config.hidden)
    load_weights(model, start)
    optimizer = torch.optim.Adam(model.parameters(), config.lr, weight_decay=1e-5)
    baselines, rng = [0.0] * len(videos), np.random.default_rng(seed)
    while True:
        for index in rng.permutation(len(videos)):
            scores = model(inputs[index]).sigmoid()
            loss, rewards = config.beta * (scores.mean() - config.delta) ** 2, []
            for draw in torch.tensor(rng.random((config.episodes, len(scores)), np.float32)):
                kept = draw < scores
                rewards.append(drdsn_reward(inputs[index], kept).item())
                log_probability = torch.where(kept, scores, 1 - scores).log().mean()
                loss = loss - log_probability * (rewards[-1] - baselines[index])
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 5.0)
            optimizer.step()
            baselines[index] = 0.9 * baselines[index] + 0.1 * float(np.mean(rewards))
        yield weights_of(model)


def casum_scores(model: CaSum, x: Tensor) -> Tensor:
    attention = (model.query(x) @ model.key(x).T).softmax(1)
    uniqueness = F.normalize(torch.special.entr(attention.detach()).sum(1), p=1, dim=0)
    block = torch.arange(len(x)) // model.block
    inside = block[:, None] == block
    weights = (1 - x @ x.T) * ~inside
    diversity = (attention * weights).sum(1) / weights.sum(1).clamp_min(1e-6)
    attended = ((attention + diversity) * inside) @ model.value(x)
    y = model.out(torch.cat([attended, uniqueness[:, None], diversity.detach()[:, None]], 1)) + x
    y = model.hidden(model.norm1(F.dropout(y, model.rate))).relu()
    return model.head(model.norm2(F.dropout(y, model.rate)))[:, 0].sigmoid()


def casum(videos: Sequence[Video], config: CaSumConfig, start: Weights, seed: int) -> Iterator[Weights]:
    inputs = [torch.tensor(video.features) for video in videos]
    model = CaSum(inputs[0].shape[1], config, seed)
    load_weights(model, start)
    optimizer = torch.optim.Adam(model.parameters(), config.lr, weight_decay=1e-5)
    while True:
        optimizer.zero_grad()
        for features in inputs:
            (casum_scores(model, features).mean() - config.delta).abs().backward()
        nn.utils.clip_grad_norm_(model.parameters(), 5.0)
        optimizer.step()
        yield weights_of(model)
