"""Chooses and sets up the hardware."""

import ctypes
import platform

import torch

from vsbench.context import Context
from vsbench.errors import UserError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def require_cuda() -> None:
    if not torch.cuda.is_available():
        raise UserError("torch sees no CUDA device here. Use --device cpu.")


def prepare(device: str) -> str:
    """Resolve 'auto', and set this process up for training."""
    if device == "cuda":
        require_cuda()
    # Optimiser moments decay into denormals late in training, and those are slow on a CPU.
    torch.set_flush_denormal(True)
    if platform.libc_ver()[0] == "glibc":
        # Keep freed activations in the heap: faulting their pages in again at each step is costly.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 2**25)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**30)
    return "cuda" if device != "cpu" and torch.cuda.is_available() else "cpu"


def precision(asked: str, device: str) -> str:
    if asked != "auto":
        return asked
    if device == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return "bfloat16" if native else "float32"


def dtype_of(context: Context) -> torch.dtype:
    return torch.bfloat16 if context.precision == "bfloat16" else torch.float32
