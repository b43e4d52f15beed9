"""VASNet (Fajtl et al., 2018), which learns from its training videos' labels."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from torch import Tensor, nn
from torch.nn import functional as F

from vsbench import Checkpoint, Context, Video, Weights
from vsbench.compute import dtype_of, tensor
from vsbench.signals import unit_range
from vsbench_baselines.attention import AttentionNetwork
from vsbench_baselines.entries.vasnet import VasNetConfig
from vsbench_baselines.scoring import adam, descend, product, restored, score

SCALE = 0.06


class SampleNorm(nn.LayerNorm):
    """A layer norm that divides by the sample SD, as the released code does."""

    def forward(self, x: Tensor) -> Tensor:
        return F.layer_norm(x, x.shape[1:], self.weight * math.sqrt(1 - 1 / x.shape[1]), self.bias, 1e-12)


class VasNet(AttentionNetwork):
    def __init__(self, dim: int, config: VasNetConfig, seed: int = 0) -> None:
        super().__init__(dim, config.dropout, seed)
        self.norm1, self.norm2 = SampleNorm(dim), SampleNorm(dim)

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = (product(x, each.weight) for each in (self.query, self.key, self.value))
        attention = product(query * SCALE, key).float().softmax(1).to(x.dtype)
        # The released code sums over queries: each step gathers the values of those that attend to it.
        attended = product(self.drop(attention).T, value.T)
        return self.regress(product(attended, self.out.weight) + x)


def fit(train: Sequence[Video], config: VasNetConfig, context: Context) -> Iterator[Checkpoint]:
    inputs = [tensor(video.features, context.device).to(dtype_of(context)) for video in train]
    targets = [tensor(unit_range(labels), context.device).float() for labels in context.labels]
    model = VasNet(inputs[0].shape[1], config, context.seed)
    optimizer = adam(model, config.lr, context.device, dtype_of(context), clip=math.inf)
    rng = np.random.default_rng([context.seed, 1])

    yield Checkpoint(partial(score, model), weights=optimizer.weights)
    for _ in range(config.epochs):
        total = targets[0].new_zeros(())
        for index in rng.permutation(len(train)).tolist():
            loss = F.mse_loss(model(inputs[index]).sigmoid(), targets[index])
            descend(optimizer, loss)
            total += loss.detach()
        yield Checkpoint(partial(score, model), {"loss": total.item() / len(train)}, optimizer.weights)


def load(weights: Weights, config: VasNetConfig, context: Context) -> Checkpoint:
    return restored(VasNet(len(weights["key.weight"]), config), weights, context.device, dtype_of(context))
