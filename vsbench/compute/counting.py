"""Counts the multiply-adds and the tensor memory of a piece of torch code."""

import weakref
from collections.abc import Iterator
from typing import Any

from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import flop_registry


def tensors_in(value: object) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple):
        for each in value:
            yield from tensors_in(each)


class Counter(TorchDispatchMode):
    """Like torch's FlopCounterMode, which misses the fused attention and LSTM kernels.

    TorchDispatchMode is torch's documented way to watch every operation, though its module's name is private.
    """

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Otherwise counting would import torch's compiler, which takes as long as importing torch."""
        return False

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.multiply_adds = self.peak_bytes = self._live_bytes = 0

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        out = func(*args, **(kwargs or {}))
        name = func.overloadpacket.__name__
        if func.overloadpacket in flop_registry:
            self.multiply_adds += (
                flop_registry[func.overloadpacket](*args, **(kwargs or {}), out_val=out) // 2
            )
        elif name == "_linear_pointwise":
            self.multiply_adds += len(args[0]) * args[1].numel()
        elif name == "_scaled_dot_product_flash_attention_for_cpu":
            self.multiply_adds += 2 * args[0].numel() * args[1].shape[-2]
        elif name in ("mkldnn_rnn_layer", "_cudnn_rnn"):
            weights = args[1:3] if name == "mkldnn_rnn_layer" else args[1]
            self.multiply_adds += args[0].shape[:-1].numel() * sum(w.numel() for w in weights if w.ndim == 2)
        given = {each.untyped_storage().data_ptr() for each in tensors_in(args)}
        for storage in (each.untyped_storage() for each in tensors_in(out)):
            if storage.data_ptr() not in given:
                self._add(storage.nbytes())
                weakref.finalize(storage, self._add, -storage.nbytes())
        return out

    def _add(self, size: int) -> None:
        self._live_bytes += size
        self.peak_bytes = max(self.peak_bytes, self._live_bytes)
