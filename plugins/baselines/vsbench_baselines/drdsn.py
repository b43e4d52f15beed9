"""DR-DSN (Zhou et al., 2018): an LSTM learns by REINFORCE to select diverse, representative frames.

It runs in float32, because torch's LSTM is slower in bfloat16 on a CPU.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import torch
from torch import Tensor, nn

from vsbench import Checkpoint, Context, Video, Weights
from vsbench.compute import tensor
from vsbench_baselines.entries.drdsn import DrDsnConfig
from vsbench_baselines.memory import limit_kernel_cache
from vsbench_baselines.reinforce import Reinforce, diversity, representativeness
from vsbench_baselines.scoring import Head, checkpoint, restored


class Dsn(nn.Module):
    def __init__(self, dim: int, hidden: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(dim, hidden, bidirectional=True)
        self.head = Head(2 * hidden)

    def forward(self, features: Tensor) -> Tensor:
        """(steps, dim) to (steps,) logits, whose sigmoids are the scores."""
        hidden, _ = self.lstm(features)
        logits: Tensor = self.head(hidden)
        return logits


def reward(features: Tensor, kept: Tensor, config: DrDsnConfig) -> Tensor:
    """(episodes,), for (steps, dim) features and (episodes, steps) selections."""
    similarity = features @ features.T
    diverse = diversity(similarity, kept, config.horizon)
    representative = representativeness(similarity, kept)
    both = (diverse + representative) / 2
    return {"diversity": diverse, "representativeness": representative, "both": both}[config.reward]


def fit(train: Sequence[Video], config: DrDsnConfig, context: Context) -> Iterator[Checkpoint]:
    limit_kernel_cache(train, context)
    model = Dsn(train[0].dim, config.hidden).to(context.device)
    optimizer = torch.optim.Adam(model.parameters(), config.lr, weight_decay=1e-5, fused=True)
    reinforce = Reinforce(len(train), config, context)

    yield checkpoint(model, context)
    for _ in range(config.epochs):
        for index in reinforce.shuffled_videos():
            features = tensor(train[index].features, context.device)
            loss = reinforce.loss(index, model(features), partial(reward, features, config=config))

            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 5.0)
            optimizer.step()
        yield checkpoint(model, context, reward=reinforce.latest_rewards.mean().item())


def load(weights: Weights, config: DrDsnConfig, context: Context) -> Checkpoint:
    return restored(Dsn(weights["lstm.weight_ih_l0"].shape[1], config.hidden), weights, context)
