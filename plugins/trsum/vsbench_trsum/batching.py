"""Holds features on the device, and splits batches so that little work goes on padding."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from vsbench import Context, Video, Weights
from vsbench.compute import dtype_of, tensor
from vsbench_trsum.projection import project

CPU_TOKENS = 1024
"""Positions per thread and pass: enough for full-rate products, and few enough to stay in cache."""
GPU_TOKENS = 2**16
STEP = 16


class Features:
    """The videos' projected features end to end, then a row of zeros, which NOTHING (-1) indexes."""

    def __init__(self, videos: Sequence[Video], projection: Weights, context: Context) -> None:
        rows = [project(tensor(video.features, context.device), projection) for video in videos]
        self.exact = torch.cat([*rows, torch.zeros_like(rows[0][:1])])
        self.working = self.exact.to(dtype_of(context))
        self.dim = self.exact.shape[1]

    def inputs(self, frames: Tensor) -> Tensor:
        return F.embedding(frames % len(self.working), self.working)

    def targets(self, frames: Tensor) -> Tensor:
        return F.embedding(frames % len(self.exact), self.exact)


def extent(lengths: Tensor, longest: int) -> tuple[int, int]:
    """Bounds on the least and the greatest of some rows' lengths, to which their work may be cut.

    On a GPU nothing is cut, because reading the lengths would make the host wait for the card.
    """
    if not lengths.is_cpu:
        return 0, longest
    # Few distinct shapes keep the compiled matrix kernels in their cache.
    least, greatest = int(lengths.min()) // STEP * STEP, -(-int(lengths.max()) // STEP) * STEP
    return min(least, longest - 1), min(max(greatest, STEP), longest)


def groups(lengths: Tensor, longest: int) -> Iterator[tuple[Tensor, int]]:
    """Rows of like length, each group with the length that it may be cut to."""
    on_cpu = lengths.is_cpu
    rows = lengths.argsort(descending=True, stable=True)
    while len(rows):
        length = extent(lengths[rows[:1]], longest)[1]
        count = max(1, (CPU_TOKENS * torch.get_num_threads() if on_cpu else GPU_TOKENS) // length)
        yield rows[:count], length
        rows = rows[count:]
