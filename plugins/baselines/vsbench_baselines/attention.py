"""The network that VASNet introduced and CA-SUM and SegSum adopted: one attention head, then a regressor."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vsbench_baselines.scoring import head_logits, product


class AttentionNetwork(nn.Module):
    """The weights, and all that follows the attention. `traits` are extra inputs to the output map."""

    def __init__(self, dim: int, dropout: float, seed: int, traits: int = 0) -> None:
        super().__init__()
        self.rate, self.rng = dropout, np.random.default_rng(seed)
        self.query, self.key, self.value = (nn.Linear(dim, dim, bias=False) for _ in range(3))
        self.out = nn.Linear(dim + traits, dim, bias=False)
        self.norm1, self.norm2 = nn.LayerNorm(dim, eps=1e-6), nn.LayerNorm(dim, eps=1e-6)
        self.hidden, self.head = nn.Linear(dim, dim), nn.Linear(dim, 1)
        for layer in (self.query, self.key, self.value, self.out, self.hidden, self.head):
            nn.init.xavier_uniform_(layer.weight, gain=math.sqrt(2))
        for layer in (self.hidden, self.head):
            nn.init.constant_(layer.bias, 0.1)

    def drop(self, x: Tensor) -> Tensor:
        """Dropout. On a CPU, NumPy draws the mask several times faster than torch does."""
        if x.is_cuda or not self.training:
            return F.dropout(x, self.rate, self.training)
        draws = self.rng.bit_generator.random_raw(math.ceil(x.numel() / 4)).view(np.uint16)[: x.numel()]
        kept = torch.from_numpy((draws >= self.rate * 2**16).view(np.uint8)).view(x.shape)
        return x * kept.to(x.dtype).div_(1 - self.rate)

    def regress(self, y: Tensor) -> Tensor:
        """(rows, dim) features plus what they attended to, to (rows,) logits."""
        y = product(self.norm1(self.drop(y)), self.hidden.weight, self.hidden.bias).relu()
        return head_logits(self.head, self.norm2(self.drop(y)))
