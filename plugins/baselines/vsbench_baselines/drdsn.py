"""DR-DSN (Zhou et al., 2018)."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vsbench import Checkpoint, Context, Video, Weights
from vsbench.compute import tensor
from vsbench_baselines import lstm
from vsbench_baselines.config import DrDsnConfig
from vsbench_baselines.scoring import adam, head_logits, restored, score

NEAREST = 32
ROWS = 1024


class Dsn(nn.Module):
    def __init__(self, dim: int, hidden: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(dim, hidden, bidirectional=True)
        self.head = nn.Linear(2 * hidden, 1)

    def forward(self, features: Tensor) -> Tensor:
        return head_logits(self.head, lstm.outputs(self.lstm, features))


class Reward:
    """One video's reward. The distances that it usually needs are worked out once, in linear space."""

    def __init__(self, features: Tensor, config: DrDsnConfig) -> None:
        self.features, self.kind = features, config.reward
        steps = len(features)
        self.reach = min(config.horizon, steps - 1)
        # similarity[t, k] is the cosine between steps t and t + k + 1.
        self.similarity = features.new_zeros(steps, self.reach)
        for gap in range(1, self.reach + 1):
            self.similarity[:-gap, gap - 1] = torch.linalg.vecdot(features[:-gap], features[gap:])
        nearest = [
            self._distances(rows).topk(min(NEAREST, steps), largest=False) for rows in features.split(ROWS)
        ]
        self.distance, self.neighbour = (torch.cat(part) for part in zip(*nearest, strict=True))

    def _distances(self, rows: Tensor) -> Tensor:
        squares = rows.square().sum(1, keepdim=True) + self.features.square().sum(1)
        return (squares - 2 * rows @ self.features.T).clamp_min(0)

    def _least(self, rows: Tensor, kept: Tensor) -> Tensor:
        return torch.where(kept, self._distances(rows), torch.inf).amin(-1)

    def diversity(self, kept: Tensor) -> Tensor:
        chosen = kept.float()
        count = chosen.sum(1)
        ahead = F.pad(chosen, (0, self.reach)).unfold(1, self.reach + 1, 1)[..., 1:]
        alike = ((ahead * self.similarity).sum(2) * chosen).sum(1)
        return (1 - 2 * alike / (count * (count - 1)).clamp_min(1)) * (count > 1)

    def representativeness(self, kept: Tensor) -> Tensor:
        if kept.is_cuda:  # a card looks at every pair sooner than the host could ask it which ones matter
            least = torch.cat([self._least(rows, kept[:, None]) for rows in self.features.split(ROWS)], 1)
        else:
            least = torch.where(kept[:, self.neighbour], self.distance, torch.inf).amin(2)
            episode, step = least.isinf().nonzero(as_tuple=True)
            if len(step):  # none of these frames' near neighbours was selected
                least[episode, step] = self._least(self.features[step], kept[episode])
        return torch.exp(-least.mean(1))

    def __call__(self, kept: Tensor) -> Tensor:
        """(episodes, steps) selections to (episodes,) rewards. Selecting nothing earns 0."""
        terms = {"diversity": self.diversity, "representativeness": self.representativeness}
        earned = [term(kept) for name, term in terms.items() if self.kind in (name, "both")]
        return torch.stack(earned).mean(0)


def policy_loss(logits: Tensor, kept: Tensor, advantage: Tensor, config: DrDsnConfig) -> Tensor:
    log_probability = F.logsigmoid(torch.where(kept, logits, -logits)).mean(1)
    return config.beta * (logits.sigmoid().mean() - config.delta) ** 2 - log_probability @ advantage


def fit(train: Sequence[Video], config: DrDsnConfig, context: Context) -> Iterator[Checkpoint]:
    rewards = [Reward(tensor(video.features, context.device), config) for video in train]
    inputs = [reward.features.to(lstm.dtype(context)) for reward in rewards]
    model = Dsn(train[0].features.shape[1], config.hidden)
    optimizer = adam(model, config.lr, context.device, lstm.dtype(context))
    baselines, earned = torch.zeros(2, len(train), device=context.device)
    rng = np.random.default_rng(context.seed)

    yield Checkpoint(partial(score, model), weights=optimizer.weights)
    for _ in range(config.epochs):
        for index in rng.permutation(len(train)).tolist():
            logits = model(inputs[index])
            draws = tensor(rng.random((config.episodes, len(logits)), np.float32), context.device)
            kept = draws < logits.detach().sigmoid()
            reward = rewards[index](kept)
            optimizer.backward(policy_loss(logits, kept, reward - baselines[index], config))
            optimizer.step()
            earned[index] = reward.mean()
            baselines[index] += 0.1 * (earned[index] - baselines[index])
        yield Checkpoint(partial(score, model), {"reward": earned.mean().item()}, optimizer.weights)


def load(weights: Weights, config: DrDsnConfig, context: Context) -> Checkpoint:
    model = Dsn(weights["lstm.weight_ih_l0"].shape[1], config.hidden)
    return restored(model, weights, context.device, lstm.dtype(context))
