"""Chooses and sets up the hardware."""

import os
import re
from pathlib import Path
from typing import Protocol

import torch

from vsbench.compute.tuning import tune_process
from vsbench.io.errors import UserError


def require_cuda() -> None:
    if not torch.cuda.is_available():
        raise UserError("torch sees no CUDA device here. Use --device cpu.")


def has_kernels(capability: tuple[int, int], built_for: list[str]) -> bool:
    """Machine code (sm_) runs on later cards of its generation, and PTX (compute_) on all later cards."""
    targets = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(built_for))
    return not targets or any(  # AMD's builds name their targets in another way
        (int(major), int(minor)) <= capability and (kind == "compute" or int(major) == capability[0])
        for kind, major, minor in targets
    )


def _prepare_card() -> None:
    capability, built_for = torch.cuda.get_device_capability(), torch.cuda.get_arch_list()
    if not has_kernels(capability, built_for):
        # The CUDA 13 builds start at 7.5, and the 12.6 builds cover 5.0 to 9.0.
        build = "CUDA 12.6" if capability < (7, 5) else "the newest CUDA"
        raise UserError(
            f"torch {torch.__version__} has no kernels for this {torch.cuda.get_device_name()} "
            f"(sm_{capability[0]}{capability[1]}), only for {', '.join(built_for)}.\n"
            f"Install torch's build for {build}, as pytorch.org/get-started shows, or use --device cpu."
        )
    # By default cuDNN rounds float32 to TF32's 10 bits in convolutions and LSTMs.
    torch.backends.cudnn.allow_tf32 = False
    # cuDNN's attention is not to be trusted with a broadcast bias, and torch's own kernels take its place.
    torch.backends.cuda.enable_cudnn_sdp(False)


def prepare(device: str, small_caches: bool = False) -> str:
    """Resolve 'auto', and check the card. One of vsbench's workers is also tuned for training.

    With `small_caches`, a worker keeps few compiled kernels, which saves memory and costs some speed.
    """
    if device == "cuda":
        require_cuda()
    if os.environ.get("VSBENCH_WORKER") == "1":
        tune_process(small_caches)
    if device == "cpu" or not torch.cuda.is_available():
        return "cpu"
    _prepare_card()
    return "cuda"


def precision(asked: str, device: str) -> str:
    if asked != "auto":
        return asked
    if device == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        flags = Path("/proc/cpuinfo")
        native = flags.exists() and "avx512_bf16" in flags.read_text()
    return "bfloat16" if native else "float32"


class Hardware(Protocol):
    @property
    def device(self) -> str: ...

    @property
    def precision(self) -> str: ...


def dtype_of(context: Hardware) -> torch.dtype:
    return torch.bfloat16 if context.precision == "bfloat16" else torch.float32


def autocast(context: Hardware) -> torch.autocast:
    """A `with` block in which matrix products take the context's precision."""
    return torch.autocast(context.device, torch.bfloat16, enabled=context.precision == "bfloat16")
