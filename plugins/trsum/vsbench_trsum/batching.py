"""Holds features on the device, and splits batches so that little work goes on padding."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from vsbench import Context, Video
from vsbench.compute import dtype_of, tensor

CPU_TOKENS = 1024
"""Positions per thread and pass: enough for full-rate products, and few enough to stay in cache."""
GPU_TOKENS = 2**16


class Features:
    """The videos' features end to end, then a row of zeros, which NOTHING (-1) therefore indexes."""

    def __init__(self, videos: Sequence[Video], context: Context) -> None:
        rows = np.concatenate([video.features for video in videos])
        self.exact = F.pad(tensor(rows, context.device), (0, 0, 0, 1))
        self.working = self.exact.to(dtype_of(context))
        self.dim = rows.shape[1]

    def inputs(self, frames: Tensor) -> Tensor:
        return F.embedding(frames % len(self.working), self.working)

    def targets(self, frames: Tensor) -> Tensor:
        return F.embedding(frames % len(self.exact), self.exact)


def groups(lengths: Tensor, longest: int) -> Iterator[tuple[Tensor, int]]:
    """Rows of like length, each group with the length that it may be cut to.

    On a GPU nothing is cut, because reading the lengths would make the host wait for the card.
    """
    if lengths.device.type != "cpu":
        rows = torch.arange(len(lengths), device=lengths.device)
        yield from ((part, longest) for part in rows.split(GPU_TOKENS // longest))
        return
    rows = lengths.argsort(descending=True, stable=True)
    ordered, start = lengths[rows].tolist(), 0
    while start < len(rows):
        # Few distinct shapes keep the compiled matrix kernels in their cache.
        length = min(longest, -(-ordered[start] // 4) * 4)
        count = max(1, CPU_TOKENS * torch.get_num_threads() // length)
        yield rows[start : start + count], length
        start += count
