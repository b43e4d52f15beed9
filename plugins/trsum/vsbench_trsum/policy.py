"""From logits to the chance of keeping a frame, and from rewards to REINFORCE's loss (section III-C)."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from vsbench_trsum.config import TrSumConfig


def logit(share: float) -> float:
    return math.log((share + 1e-9) / (1 - share + 1e-9))


def policy_logits(logits: Tensor, real: Tensor, config: TrSumConfig) -> Tensor:
    """(windows, length). Keeping any frame lowers the loss, so uncentred logits all rise together."""
    if not config.centre_logits:
        return logits
    return logits - (logits * real).sum(1, keepdim=True) / real.sum(1, keepdim=True) + logit(config.delta)


def advantages(rewards: Tensor, moving: Tensor, config: TrSumConfig) -> Tensor:
    """(episodes, windows) rewards less their baseline. `moving` is that of Eq. 8 for each window."""
    if config.shuffle_rewards:
        rewards = rewards.gather(0, torch.rand_like(rewards).argsort(0))
    if config.baseline == "moving":
        return rewards - moving
    gaps = rewards - rewards.mean(0)
    # Rewards that differ only by rounding must not be scaled up into a lesson.
    return gaps / gaps.square().mean(0).sqrt().clamp_min(1e-5) if config.baseline == "scaled" else gaps


def policy_loss(logits: Tensor, real: Tensor, kept: Tensor, advantage: Tensor, config: TrSumConfig) -> Tensor:
    """(windows,) losses whose gradient is that of Eq. 10.

    `logits` and `real` are (windows, length), `kept` is (episodes, windows, length), and `advantage` is
    (episodes, windows).
    """
    steps = real.sum(-1)
    log_probability = (F.logsigmoid(torch.where(kept, logits, -logits)) * real).sum(-1)
    if config.log_probability == "mean":
        log_probability = log_probability / steps
    regulariser = ((logits.sigmoid() * real).sum(-1) / steps - config.delta).abs()  # Eq. 9
    return config.beta * regulariser - (advantage * log_probability).mean(0)  # Eq. 7


def move_baselines(baselines: Tensor, video: Tensor, rewards: Tensor, rate: float) -> Tensor:
    """Eq. 8 for each window of a batch in turn, in closed form."""
    owns = torch.arange(len(baselines), device=video.device)[:, None] == video
    count = owns.sum(1)
    later = count[:, None] - owns.cumsum(1)
    return baselines * (1 - rate) ** count + (rate * (1 - rate) ** later * owns) @ rewards
