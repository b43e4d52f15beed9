"""DR-DSN's episodes, rewards and loss, which SUM-Ind uses too.

`kept` is (episodes, steps), and true at the steps that each episode selects. `similarity` is the (steps,
steps) dot products of a video's features. A reward is (episodes,), and is 0 if nothing was selected.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from vsbench.compute import tensor
from vsbench_baselines.entries.reinforce_family import ReinforceConfig


def sample_episodes(logits: Tensor, episodes: int, rng: np.random.Generator) -> Tensor:
    """Each episode selects each step with the probability sigmoid(logit)."""
    draws = tensor(rng.random((episodes, len(logits)), np.float32), logits.device)
    return draws < logits.detach().sigmoid()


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
