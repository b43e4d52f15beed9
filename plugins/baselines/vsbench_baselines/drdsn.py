"""DR-DSN (Zhou et al., 2018)."""

from collections.abc import Iterator, Sequence
from functools import partial

import torch
from torch import Tensor, nn

from vsbench import Checkpoint, Context, Video, Weights
from vsbench.compute import tensor
from vsbench_baselines import lstm, reinforce
from vsbench_baselines.entries.drdsn import DrDsnConfig
from vsbench_baselines.scoring import adam, descend, head_logits, restored, score


class Dsn(nn.Module):
    def __init__(self, dim: int, hidden: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(dim, hidden, bidirectional=True)
        self.head = nn.Linear(2 * hidden, 1)

    def forward(self, features: Tensor) -> Tensor:
        return head_logits(self.head, lstm.outputs(self.lstm, features))


class Reward(reinforce.Rewards):
    def __init__(self, features: Tensor, config: DrDsnConfig) -> None:
        super().__init__(features, config.horizon)
        self.kind = config.reward

    def __call__(self, kept: Tensor) -> Tensor:
        terms = {"diversity": self.diversity, "representativeness": self.representativeness}
        return torch.stack([term(kept) for name, term in terms.items() if self.kind in (name, "both")]).mean(
            0
        )


def fit(train: Sequence[Video], config: DrDsnConfig, context: Context) -> Iterator[Checkpoint]:
    rewards = [Reward(tensor(video.features, context.device), config) for video in train]
    videos = [(reward.features.to(lstm.dtype(context)), reward) for reward in rewards]
    model = Dsn(train[0].features.shape[1], config.hidden)
    optimizer = adam(model, config.lr, context.device, lstm.dtype(context))
    for stats in reinforce.epochs(model, partial(descend, optimizer), videos, config, context):
        yield Checkpoint(partial(score, model), stats, optimizer.weights)


def load(weights: Weights, config: DrDsnConfig, context: Context) -> Checkpoint:
    model = Dsn(weights["lstm.weight_ih_l0"].shape[1], config.hidden)
    return restored(model, weights, context.device, lstm.dtype(context))
