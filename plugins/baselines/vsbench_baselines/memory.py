"""Keeps a worker small on a large dataset."""

from collections.abc import Sequence

from vsbench import Context, Video
from vsbench.compute import prepare

MANY_VIDEOS = 100


def limit_kernel_cache(train: Sequence[Video], context: Context) -> None:
    """On a CPU, torch compiles and keeps kernels for each length of video, which can take over a gigabyte.

    With few videos they are worth keeping, as every epoch uses them again.
    """
    prepare(context.device, small_caches=len(train) > MANY_VIDEOS)
