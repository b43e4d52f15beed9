"""Parts of a transformer encoder."""

import torch
from torch import Tensor
from torch.nn import functional as F

from vsbench import Weights

UNSEEN = -1e4
"""The attention bias of a frame that must be ignored. It is finite, as a window may have no other frames."""


def attention(query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
    """Each is (windows, heads, tokens, size), and `bias` is (windows, 1, 1 or queries, keys)."""
    if query.is_cuda or query.dtype == torch.float32:
        return F.scaled_dot_product_attention(query, key, value, bias)
    # On a CPU the fused kernel's bfloat16 backward pass is several times slower than plain products.
    logits = (query * query.shape[-1] ** -0.5 @ key.mT).add_(bias)
    # The bfloat16 softmax takes whatever is past a multiple of 32 one value at a time.
    weights: Tensor = logits.softmax(-1, dtype=torch.float32 if key.shape[2] % 32 > 4 else None).to(
        value.dtype
    )
    return weights @ value


def input_dim(weights: Weights) -> int:
    first = weights.get("encoder.project.weight", weights["encoder.layers.0.linear1.weight"])
    return int(first.shape[1])
