"""The generator and the summarizer (Figure 2): post-norm transformer encoders with no positions."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vsbench import UserError
from vsbench_trsum.config import GeneratorConfig


class Layer(nn.TransformerEncoderLayer):
    """torch's layer, with its weights and initialisation, and a leaner forward pass."""

    def encode(self, x: Tensor, bias: Tensor) -> Tensor:
        """(windows, length, width) to the same. `bias` (windows, length) is added to each key's logits."""
        windows, length, width = x.shape
        attention = self.self_attn
        x = x.flatten(0, 1)
        qkv = F.linear(x, attention.in_proj_weight, attention.in_proj_bias)
        qkv = qkv.view(windows, length, 3, attention.num_heads, -1).permute(2, 0, 3, 1, 4)
        mixed = attend(qkv, bias).transpose(1, 2).reshape(-1, width)
        x = self.norm1(attention.out_proj(mixed).add_(x))
        out: Tensor = self.norm2(self.linear2(self.linear1(x).relu_()).add_(x))
        return out.view(windows, length, width)


def attend(qkv: Tensor, bias: Tensor) -> Tensor:
    """(3, windows, heads, length, size) to (windows, heads, length, size)."""
    if qkv.is_cuda or qkv.dtype == torch.float32:
        query, key, value = qkv.unbind()
        return F.scaled_dot_product_attention(query, key, value, bias[:, None, None])
    # On a CPU the fused kernel's bfloat16 backward pass is several times slower than plain products.
    _, windows, heads, length, size = qkv.shape
    query, key, value = qkv.reshape(3, -1, length, size).unbind()
    logits = torch.baddbmm(bias.repeat_interleave(heads, 0)[:, None], query, key.mT, alpha=size**-0.5)
    # The bfloat16 softmax takes whatever is past a multiple of 32 one value at a time.
    weights = logits.softmax(-1, dtype=torch.float32 if length % 32 > 4 else None).to(value.dtype)
    return torch.bmm(weights, value).view(windows, heads, length, size)


class Encoder(nn.Module):
    def __init__(self, dim: int, config: GeneratorConfig) -> None:
        super().__init__()
        self.width = config.width or dim
        if self.width % config.heads:
            raise UserError(f"{dim}-d features don't split into {config.heads} heads. Set width or heads.")
        self.project = nn.Identity() if self.width == dim else nn.Linear(dim, self.width)
        self.layers = nn.ModuleList(
            Layer(self.width, config.heads, config.expansion * self.width, dropout=0, batch_first=True)
            for _ in range(config.layers)
        )

    def forward(self, x: Tensor, bias: Tensor) -> Tensor:
        x, bias = self.project(x), bias.to(x.dtype)
        for layer in self.layers:
            assert isinstance(layer, Layer)
            x = layer.encode(x, bias)
        return x


class Generator(nn.Module):
    def __init__(self, dim: int, config: GeneratorConfig) -> None:
        super().__init__()
        self.encoder = Encoder(dim, config)
        self.restore = nn.Identity() if self.encoder.width == dim else nn.Linear(self.encoder.width, dim)

    def forward(self, x: Tensor, bias: Tensor) -> Tensor:
        """(windows, length, dim) reconstructed features."""
        rebuilt: Tensor = self.restore(self.encoder(x, bias))
        return rebuilt


class Summarizer(nn.Module):
    def __init__(self, dim: int, config: GeneratorConfig) -> None:
        super().__init__()
        self.encoder = Encoder(dim, config)
        self.head = nn.Linear(self.encoder.width, 1)

    def forward(self, x: Tensor, bias: Tensor) -> Tensor:
        """(windows, length) the logits of Eq. 2, in float32: bfloat16 would tie many frames' scores."""
        hidden = self.encoder(x, bias).float()
        return F.linear(hidden, self.head.weight.float(), self.head.bias.float())[..., 0]
