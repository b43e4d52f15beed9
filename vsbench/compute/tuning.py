"""Tuning that holds for a whole process. It is for vsbench's workers, and never for a user's own process."""

import ctypes
import os
import platform

import torch

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tune_process(small_caches: bool) -> None:
    # Optimiser moments decay into denormals late in training, and those are slow on a CPU.
    torch.set_flush_denormal(True)
    if platform.libc_ver()[0] == "glibc":
        # Keep freed activations in the heap: faulting their pages in again at each step is costly.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 2**25)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**30)
    if small_caches:
        # oneDNN and torch each keep 1,024 compiled kernels, which take 350 MB and save TR-SUM a fifth of its
        # time. Both read these variables at their first kernel.
        for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
            os.environ.setdefault(cache, "32")
