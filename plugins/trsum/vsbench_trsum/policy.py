"""From logits to the chance of keeping a frame, and from rewards to REINFORCE's loss (section III-C)."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from vsbench_trsum.config import TrSumConfig


def logit(share: float) -> float:
    return math.log((share + 1e-9) / (1 - share + 1e-9))


def window_mean(values: Tensor, real: Tensor) -> Tensor:
    """(..., windows, length) to (..., windows), leaving out padding."""
    return (values * real).sum(-1) / real.sum(-1)


def policy_logits(logits: Tensor, real: Tensor, config: TrSumConfig) -> Tensor:
    """(windows, length). Keeping any frame lowers the loss, so uncentred logits all rise together."""
    if not config.centre_logits:
        return logits
    return logits - window_mean(logits, real)[:, None] + logit(config.delta)


def nearby_mean(losses: Tensor, real: Tensor, reach: float) -> Tensor:
    """(episodes, windows, length) the loss that each frame answers for: a mean by exp(-distance / reach).

    Keeping a frame hardly changes the losses far from it, so they would only add noise to its reward.
    """
    if not reach:
        return window_mean(losses, real)[..., None].expand_as(losses)
    steps = torch.arange(real.shape[1], device=real.device)
    weights = torch.exp(-(steps - steps[:, None]).abs() / reach)
    return losses @ weights / (real.float() @ weights).clamp_min(1)


def advantages(rewards: Tensor, real: Tensor, moving: Tensor, config: TrSumConfig) -> Tensor:
    """(episodes, windows, length) rewards less their baseline. `moving` is each window's from Eq. 8."""
    if config.shuffle_rewards:
        rewards = rewards.gather(0, torch.rand_like(rewards[..., :1]).argsort(0).expand_as(rewards))
    if config.baseline == "moving":
        return rewards - moving[:, None]
    gaps = rewards - rewards.mean(0)
    # Rewards that differ only by rounding must not be scaled up into a lesson.
    return gaps / window_mean(gaps.square().mean(0), real).sqrt().clamp_min(1e-5)[:, None]


def policy_loss(logits: Tensor, real: Tensor, kept: Tensor, advantage: Tensor, config: TrSumConfig) -> Tensor:
    """(windows,) losses whose gradient is that of Eq. 10.

    `logits` and `real` are (windows, length). `kept` and `advantage` are (episodes, windows, length).
    """
    gain = window_mean(advantage * F.logsigmoid(torch.where(kept, logits, -logits)), real).mean(0)  # Eq. 7
    regulariser = (window_mean(logits.sigmoid(), real) - config.delta).abs()  # Eq. 9
    return config.beta * regulariser - (gain if config.log_probability == "mean" else gain * real.sum(-1))


def move_baselines(baselines: Tensor, video: Tensor, rewards: Tensor, rate: float) -> Tensor:
    """Eq. 8 for each window of a batch in turn, in closed form."""
    owns = torch.arange(len(baselines), device=video.device)[:, None] == video
    count = owns.sum(1)
    later = count[:, None] - owns.cumsum(1)
    return baselines * (1 - rate) ** count + (rate * (1 - rate) ** later * owns) @ rewards
