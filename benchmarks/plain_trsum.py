"""TR-SUM as one would first write it: nn.TransformerEncoder, float32, eager, default AdamW, no dropout.

It takes the same batches as the real trainers, and the tests hold those to its losses and gradients.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vsbench import Weights
from vsbench_trsum.config import TrSumConfig

# Without gradients, torch's layers would take a shortcut that reads every mask as true or false.
torch.backends.mha.set_fastpath_enabled(False)


class PlainModel(nn.Module):
    def __init__(self, dim: int, config: TrSumConfig, weights: Weights) -> None:
        super().__init__()
        self.config, self.interpolating = config, config.encoder == "interpolating"
        width = config.width or dim
        layer = nn.TransformerEncoderLayer(
            width, config.heads, 4 * width, dropout=0, batch_first=True, norm_first=self.interpolating
        )
        self.encoder = nn.TransformerEncoder(layer, config.layers, enable_nested_tensor=False)
        self.encoder.project = nn.Identity() if width == dim else nn.Linear(dim, width)
        if "head.weight" in weights:
            self.head = nn.Linear(width, 1)
        else:
            self.restore = nn.Identity() if width == dim else nn.Linear(width, dim)
        self.load_state_dict({name: torch.tensor(weights[name]) for name in self.state_dict()})

    def forward(self, x: Tensor, seen: Tensor) -> Tensor:
        x, ignored = self.encoder.project(x), ~seen * -1e4
        if not self.interpolating:
            hidden = self.encoder(x, src_key_padding_mask=ignored)
            return self.head(hidden) if hasattr(self, "head") else self.restore(hidden)
        steps = torch.arange(x.shape[1], device=x.device)
        bias = -self.config.nearness * (steps - steps[:, None]).abs().clamp_min(1).log()
        hidden = self.encoder(x * x.shape[2] ** 0.5, bias, ignored, is_causal=False)
        if hasattr(self, "head"):
            return self.head(F.layer_norm(hidden, hidden.shape[-1:]))
        return F.normalize(self.restore(hidden), dim=-1) * seen.any(1)[:, None, None]


def frame_losses(generator: PlainModel, features: Tensor, frames: Tensor, shown: Tensor) -> Tensor:
    real, target = frames >= 0, features[frames]
    seen, counted = (shown >= 0, real & (shown < 0)) if generator.interpolating else (real, real)
    rebuilt = generator(features[shown], seen)
    return (1 - F.cosine_similarity(rebuilt, target, dim=-1) + (rebuilt - target).abs().mean(-1)) * counted


def generator_loss(generator: PlainModel, features: Tensor, frames: Tensor, shown: Tensor) -> Tensor:
    return frame_losses(generator, features, frames, shown).sum() / (frames >= 0).sum()


def summarizer_loss(
    summarizer: PlainModel,
    generator: PlainModel,
    features: Tensor,
    batch: tuple[Tensor, Tensor, Tensor],
    baselines: Tensor,
    config: TrSumConfig,
) -> tuple[Tensor, Tensor]:
    """The batch's loss, and each window's mean reward."""
    frames, video, draws = batch
    real = frames >= 0
    steps = real.sum(1)
    logits = summarizer(features[frames], real)[..., 0]
    if config.centre_logits:
        means = (logits * real).sum(1) / steps
        logits = logits - means[:, None] + math.log(config.delta / (1 - config.delta))
    scores = logits.sigmoid()
    place = torch.arange(frames.shape[1], device=frames.device)
    near = torch.exp(-(place - place[:, None]).abs() / (config.reach or math.inf))
    rewards, log_probabilities = [], []
    for draw in draws.unbind(1):
        kept = draw < scores
        with torch.no_grad():
            losses = frame_losses(generator, features, frames, torch.where(kept, frames, -1))
        rewards.append(torch.sigmoid(-(losses @ near) / (real.float() @ near).clamp_min(1)) * real)
        log_probabilities.append(torch.where(kept, scores, 1 - scores).log() * real)
    reward, log_probability = torch.stack(rewards), torch.stack(log_probabilities)
    if config.baseline == "moving":
        advantage = reward - baselines[video, None]
    else:
        deviation = (reward.var(0, correction=0).sum(1) / steps).sqrt().clamp_min(1e-5)
        advantage = (reward - reward.mean(0)) / deviation[:, None]
    gain = (advantage * log_probability).sum(2).mean(0) / (steps if config.log_probability == "mean" else 1)
    regulariser = ((scores * real).sum(1) / steps - config.delta).abs()
    return (config.beta * regulariser - gain).mean(), reward.mean(0).sum(1) / steps


def update(model: nn.Module, optimizer: torch.optim.Optimizer, loss: Tensor) -> None:
    optimizer.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 5.0)
    optimizer.step()
