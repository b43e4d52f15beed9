"""Linear layers that are quick in float32 on any CPU.

torch gives float32 products to MKL, which runs at half speed on AMD's AVX-512 processors. It also ships
oneDNN, which doesn't. torch has no public way to ask for it, so the one private call is kept in this file.
"""

from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F


@cache
def _has_onednn() -> bool:
    """False also for a torch that has dropped the private call, which then trains more slowly."""
    wide = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
    return wide and hasattr(torch.ops.mkldnn, "_linear_pointwise")


def _product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    out: Tensor = torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return out


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight)
        return _product(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        (x, weight), grad = ctx.saved_tensors, grads[0].contiguous()
        # The first factor gets copied if it is transposed, so it should be the smaller one.
        of_weight = _product(grad.T, x.T) if grad.shape[1] <= x.shape[1] else _product(x.T, grad.T).T
        return _product(grad, weight.T), of_weight, grad.sum(0)


def linear(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """`F.linear` for (rows, inputs)."""
    quick = _has_onednn() and x.is_cpu and x.dtype == torch.float32
    out: Tensor = _Linear.apply(x.contiguous(), weight, bias) if quick else F.linear(x, weight, bias)
    return out
