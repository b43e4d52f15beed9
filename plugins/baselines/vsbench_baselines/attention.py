"""The layers that VASNet introduced, and CA-SUM and SegSum adopted: one attention head, then a regressor."""

import math

import torch
from torch import Tensor, nn

from vsbench_baselines.scoring import Head


class Dropout(nn.Dropout):
    """On a CPU, comparing uniform draws makes the mask three times as fast as torch's Bernoulli draws do."""

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and x.is_cpu):
            return super().forward(x)
        return x * torch.rand(x.shape).ge_(self.p).div_(1 - self.p).to(x.dtype)


class AttentionNetwork(nn.Module):
    """Each method adds its own attention. `traits` is the number of extra inputs to the output map."""

    def __init__(self, dim: int, dropout: float, traits: int = 0) -> None:
        super().__init__()
        self.query, self.key, self.value = (nn.Linear(dim, dim, bias=False) for _ in range(3))
        self.out = nn.Linear(dim + traits, dim, bias=False)
        self.dropout = Dropout(dropout)
        self.norm1, self.norm2 = nn.LayerNorm(dim, eps=1e-6), nn.LayerNorm(dim, eps=1e-6)
        self.hidden, self.head = nn.Linear(dim, dim), Head(dim)
        for layer in (self.query, self.key, self.value, self.out, self.hidden, self.head):
            nn.init.xavier_uniform_(layer.weight, gain=math.sqrt(2))
        for layer in (self.hidden, self.head):
            nn.init.constant_(layer.bias, 0.1)

    def regress(self, features: Tensor, attended: Tensor) -> Tensor:
        """(rows,) logits, from the (rows, dim) features and the (rows, dim + traits) that they gathered."""
        y = self.norm1(self.dropout(self.out(attended) + features))
        y = self.norm2(self.dropout(self.hidden(y).relu()))
        logits: Tensor = self.head(y)
        return logits
