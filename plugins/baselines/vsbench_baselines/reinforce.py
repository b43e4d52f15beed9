"""DR-DSN's rewards and policy gradient, which SUM-Ind uses too.

`kept` is (episodes, steps), and true at the steps that each episode selects. `similarity` is the (steps,
steps) dot products of a video's features. A reward is (episodes,), and is 0 if nothing was selected.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from vsbench import Context
from vsbench.compute import tensor
from vsbench_baselines.entries.reinforce_family import ReinforceConfig


def diversity(similarity: Tensor, kept: Tensor, horizon: int) -> Tensor:
    """The mean dissimilarity of the selected pairs. A pair more than `horizon` steps apart counts as 1."""
    chosen = kept.float()
    count = chosen.sum(1)
    near_pairs = similarity.triu(1).tril_(min(horizon, len(similarity)))
    alike = (chosen @ near_pairs * chosen).sum(1)
    return torch.where(count > 1, 1 - alike / (count * (count - 1) / 2), 0)


def representativeness(similarity: Tensor, kept: Tensor) -> Tensor:
    """exp(-mean squared distance from each step to its nearest selected step)."""
    squares = similarity.diagonal()
    distances = (squares[:, None] + squares - 2 * similarity).clamp_min(0)
    unselected = torch.where(kept, 0, torch.inf)
    # A few episodes at a time, as each takes a (steps, steps) matrix.
    nearest = torch.cat([(distances + part[:, None]).amin(2) for part in unselected.split(5)])
    return torch.exp(-nearest.mean(1))


def policy_loss(logits: Tensor, kept: Tensor, advantage: Tensor, config: ReinforceConfig) -> Tensor:
    """REINFORCE, summed over the episodes, plus a regulariser that holds the mean score near delta."""
    log_probability = F.logsigmoid(torch.where(kept, logits, -logits)).mean(1)
    return config.beta * (logits.sigmoid().mean() - config.delta) ** 2 - log_probability @ advantage


class Reinforce:
    """Samples the episodes, and keeps each video's baseline: a moving average of its reward."""

    def __init__(self, videos: int, config: ReinforceConfig, context: Context) -> None:
        self.config, self.rng = config, np.random.default_rng(context.seed)
        self.baselines, self.latest_rewards = torch.zeros(2, videos, device=context.device)

    def shuffled_videos(self) -> list[int]:
        return [int(video) for video in self.rng.permutation(len(self.baselines))]

    def loss(self, video: int, logits: Tensor, reward_of: Callable[[Tensor], Tensor]) -> Tensor:
        """Each episode selects each step with the probability sigmoid(logit). `reward_of` takes `kept`."""
        draws = tensor(self.rng.random((self.config.episodes, len(logits)), np.float32), logits.device)
        kept = draws < logits.detach().sigmoid()
        rewards = reward_of(kept)
        advantage = rewards - self.baselines[video]
        self.latest_rewards[video] = rewards.mean()
        self.baselines[video] += 0.1 * (rewards.mean() - self.baselines[video])
        return policy_loss(logits, kept, advantage, self.config)
