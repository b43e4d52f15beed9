"""DR-DSN's rewards and training loop, which SUM-Ind shares."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vsbench import Context
from vsbench.compute import tensor
from vsbench_baselines.entries.reinforce_family import ReinforceConfig

NEAREST = 32
ROWS = 1024


class Rewards:
    """One video's terms, each from (episodes, steps) selections to (episodes,). Selecting nothing earns 0.

    The distances that they usually need are worked out once, in linear space.
    """

    def __init__(self, features: Tensor, horizon: int) -> None:
        self.features = features
        steps = len(features)
        self.reach = min(horizon, steps - 1)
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


def policy_loss(logits: Tensor, kept: Tensor, advantage: Tensor, config: ReinforceConfig) -> Tensor:
    log_probability = F.logsigmoid(torch.where(kept, logits, -logits)).mean(1)
    return config.beta * (logits.sigmoid().mean() - config.delta) ** 2 - log_probability @ advantage


def epochs(
    model: nn.Module,
    update: Callable[[Tensor], None],
    videos: Sequence[tuple[Tensor, Callable[[Tensor], Tensor]]],
    config: ReinforceConfig,
    context: Context,
) -> Iterator[dict[str, float]]:
    """Trains on each video's features and reward. Yields statistics before training and after each epoch."""
    baselines, earned = torch.zeros(2, len(videos), device=context.device)
    rng = np.random.default_rng(context.seed)
    yield {}
    for _ in range(config.epochs):
        for index in rng.permutation(len(videos)).tolist():
            features, reward_of = videos[index]
            logits = model(features)
            draws = tensor(rng.random((config.episodes, len(logits)), np.float32), context.device)
            kept = draws < logits.detach().sigmoid()
            reward = reward_of(kept)
            update(policy_loss(logits, kept, reward - baselines[index], config))
            earned[index] = reward.mean()
            baselines[index] += 0.1 * (earned[index] - baselines[index])
        yield {"reward": earned.mean().item()}
