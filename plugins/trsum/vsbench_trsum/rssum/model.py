"""RS-SUM's generator.

It has no positions, so a window's masked steps are all the same input and get the same output. One token
stands for them, and draws the attention of them all through a bias of log(count) on its logit.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vsbench import UserError
from vsbench_trsum.rssum.config import TrainingConfig
from vsbench_trsum.shared.encoder import UNSEEN, attention


def attend(query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
    """(windows, tokens, heads, size) each, and a (windows, rows, keys) bias, to (windows, rows, width)."""
    query, key, value = (each.transpose(1, 2) for each in (query, key, value))
    query = query.expand(-1, -1, bias.shape[1], -1)
    return attention(query, key, value, bias[:, None].to(query.dtype)).transpose(1, 2).flatten(2)


class ReformerLayer(nn.Module):
    """A reversible pre-norm layer, whose queries and keys share one projection."""

    def __init__(self, width: int, heads: int, hidden: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.query_key, self.value = (nn.Linear(width, width, bias=False) for _ in range(2))
        self.out = nn.Linear(width, width)
        self.linear1, self.linear2 = nn.Linear(width, hidden), nn.Linear(hidden, width)

    def forward(self, x: Tensor, counts: Tensor, asked: int) -> Tensor:
        normal = self.norm1(x)
        shared, value = (each(normal).unflatten(2, (self.heads, -1)) for each in (self.query_key, self.value))
        # A step attends to itself only if its window holds no other.
        own = torch.eye(asked, x.shape[1], device=x.device)
        bias = torch.maximum((counts - own).clamp_min(0).log(), UNSEEN * (1 - own / 2))
        attended = attend(shared[:, :asked], F.normalize(shared, dim=3), value, bias)
        a = x[:, :asked] + self.out(attended)
        b = x[:, :asked] + self.linear2(F.gelu(self.linear1(self.norm2(a))))
        encoded: Tensor = (a + b) / 2
        return encoded


class PostNormLayer(nn.TransformerEncoderLayer):
    """torch's layer, with its weights and initialisation."""

    def forward(self, x: Tensor, counts: Tensor, asked: int) -> Tensor:  # type: ignore[override]
        own = self.self_attn
        parts = F.linear(x, own.in_proj_weight, own.in_proj_bias).unflatten(2, (3, own.num_heads, -1))
        query, key, value = parts.unbind(2)
        bias = counts.log().clamp_min(UNSEEN).expand(-1, max(asked, counts.shape[1]), -1)
        x = self.norm1(x[:, :asked] + own.out_proj(attend(query[:, :asked], key, value, bias)))
        encoded: Tensor = self.norm2(x + self.linear2(self.linear1(x).relu()))
        return encoded


class Encoder(nn.Module):
    def __init__(self, project: nn.Module, layers: list[nn.Module]) -> None:
        super().__init__()
        self.project, self.layers = project, nn.ModuleList(layers)


class Generator(nn.Module):
    def __init__(self, dim: int, config: TrainingConfig) -> None:
        super().__init__()
        width, reformer = config.width or dim, config.layer == "reformer"
        if width % config.heads:
            raise UserError(f"{dim}-d features don't split into {config.heads} heads. Set width or heads.")
        sizes, maps = (width, config.heads, config.expansion * width), reformer or width != dim
        self.encoder = Encoder(
            nn.Linear(dim, width) if maps else nn.Identity(),
            [
                ReformerLayer(*sizes) if reformer else PostNormLayer(*sizes, dropout=0, batch_first=True)
                for _ in range(config.layers)
            ],
        )
        self.restore = nn.Linear(width, dim) if maps else nn.Identity()

    def forward(self, tokens: Tensor, counts: Tensor, asked: int) -> Tensor:
        """Rebuilds the first `asked` of (windows, tokens, dim), as (windows, asked, dim).

        `counts` (windows, 1, tokens) says how many steps each token stands for. With one layer and one
        token asked for, it may be (windows, passes, tokens), and the result is (windows, passes, dim).
        """
        x = self.encoder.project(tokens)
        for layer in self.encoder.layers:
            x = layer(x, counts, asked if layer is self.encoder.layers[-1] else x.shape[1])
        rebuilt: Tensor = self.restore(x)
        return rebuilt
