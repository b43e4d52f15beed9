"""VASNet (Fajtl et al., 2018): self-attention that learns from its training videos' labels."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vsbench import Checkpoint, Context, Video, Weights
from vsbench.compute import autocast, tensor
from vsbench.signals import unit_range
from vsbench_baselines.attention import AttentionNetwork
from vsbench_baselines.entries.vasnet import VasNetConfig
from vsbench_baselines.memory import limit_kernel_cache
from vsbench_baselines.scoring import checkpoint, restored

SCALE = 0.06


class SampleNorm(nn.LayerNorm):
    """A layer norm that divides by the sample SD, as the released code does."""

    def forward(self, x: Tensor) -> Tensor:
        return F.layer_norm(x, x.shape[1:], self.weight * math.sqrt(1 - 1 / x.shape[1]), self.bias, 1e-12)


class VasNet(AttentionNetwork):
    def __init__(self, dim: int, config: VasNetConfig, context: Context) -> None:
        super().__init__(dim, config.dropout)
        self.norm1, self.norm2 = SampleNorm(dim), SampleNorm(dim)
        self.context = context

    def forward(self, x: Tensor) -> Tensor:
        """(steps, dim) to (steps,) logits, whose sigmoids are the scores."""
        with autocast(self.context):
            attention = (SCALE * self.query(x) @ self.key(x).T).softmax(1, dtype=torch.float32)
            # The released code sums over queries: each step gathers the values of those that attend to it.
            return self.regress(x, self.dropout(attention).T @ self.value(x))


def fit(train: Sequence[Video], config: VasNetConfig, context: Context) -> Iterator[Checkpoint]:
    limit_kernel_cache(train, context)
    model = VasNet(train[0].dim, config, context).to(context.device)
    optimizer = torch.optim.Adam(model.parameters(), config.lr, weight_decay=1e-5, fused=True)
    rng = np.random.default_rng([context.seed, 1])

    yield checkpoint(model, context)
    for _ in range(config.epochs):
        total = torch.zeros((), device=context.device)
        for index in rng.permutation(len(train)).tolist():
            features = tensor(train[index].features, context.device)
            target = tensor(unit_range(context.labels[index]), context.device).float()
            loss = F.mse_loss(model(features).sigmoid(), target)

            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.detach()
        yield checkpoint(model, context, loss=total.item() / len(train))


def load(weights: Weights, config: VasNetConfig, context: Context) -> Checkpoint:
    return restored(VasNet(len(weights["key.weight"]), config, context), weights, context)
