"""TR-SUM as one would first write it: nn.TransformerEncoder, float32, eager, default AdamW, no dropout.

It takes the same batches as the real trainers, and the tests hold those to its losses and gradients.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vsbench import Weights
from vsbench_trsum.config import TrSumConfig


class PlainModel(nn.Module):
    def __init__(self, dim: int, config: TrSumConfig, weights: Weights) -> None:
        super().__init__()
        width = config.width or dim
        layer = nn.TransformerEncoderLayer(width, config.heads, 4 * width, dropout=0, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, config.layers, enable_nested_tensor=False)
        self.encoder.project = nn.Identity() if width == dim else nn.Linear(dim, width)
        if "head.weight" in weights:
            self.head = nn.Linear(width, 1)
        else:
            self.restore = nn.Identity() if width == dim else nn.Linear(width, dim)
        self.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})

    def forward(self, x: Tensor, real: Tensor) -> Tensor:
        hidden = self.encoder(self.encoder.project(x), src_key_padding_mask=~real)
        return self.head(hidden) if hasattr(self, "head") else self.restore(hidden)


def frame_losses(generator: PlainModel, features: Tensor, frames: Tensor, shown: Tensor) -> Tensor:
    real, target = frames >= 0, features[frames]
    rebuilt = generator(features[shown], real)
    return (1 - F.cosine_similarity(rebuilt, target, dim=-1) + (rebuilt - target).abs().mean(-1)) * real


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
    scores = summarizer(features[frames], real)[..., 0].sigmoid()
    loss = config.beta * ((scores * real).sum(1) / steps - config.delta).abs()
    rewards = []
    for draw in draws.unbind(1):
        kept = draw < scores
        with torch.no_grad():
            losses = frame_losses(generator, features, frames, torch.where(kept, frames, -1))
        rewards.append(torch.sigmoid(-losses.sum(1) / steps))
        log_probability = (torch.where(kept, scores, 1 - scores).log() * real).sum(1) / steps
        loss = loss - (rewards[-1] - baselines[video]) * log_probability / config.episodes
    return loss.mean(), torch.stack(rewards).mean(0)


def update(model: nn.Module, optimizer: torch.optim.Optimizer, loss: Tensor) -> None:
    optimizer.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 5.0)
    optimizer.step()
