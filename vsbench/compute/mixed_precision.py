"""Mixed-precision updates, and the passage between arrays and tensors."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from vsbench.compute.foreach import add_each, copy_each
from vsbench.io.arrays import Array, Weights


def tensor(array: Array, device: torch.device | str) -> Tensor:
    """A copy of the array on the device. The host doesn't wait for a GPU to take it."""
    host = torch.from_numpy(np.array(array))
    return host if torch.device(device).type == "cpu" else host.pin_memory().to(device, non_blocking=True)


def weights_of(model: nn.Module) -> dict[str, Array]:
    return {name: value.float().cpu().numpy().copy() for name, value in model.state_dict().items()}


def load_weights(model: nn.Module, weights: Weights) -> None:
    model.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})


class MasterOptimizer:
    """Casts a model to `dtype` for good, and updates float32 master copies of its weights.

    Unlike autocast, nothing is cast between layers. Gradients add up in float32 over calls to `backward`.
    """

    def __init__(
        self,
        model: nn.Module,
        dtype: torch.dtype,
        make: Callable[[list[Tensor]], torch.optim.Optimizer],
        clip: float,
    ) -> None:
        self.names = [name for name, _ in model.named_parameters()]
        # In float32 the masters share the model's memory, which even an idle cast moves for a GPU's LSTM.
        self.masters = [parameter.detach().float() for parameter in model.parameters()]
        self.working: list[Tensor] = list((model if dtype == torch.float32 else model.to(dtype)).parameters())
        self.gradients = [torch.zeros_like(master) for master in self.masters]
        for master, gradient in zip(self.masters, self.gradients, strict=True):
            master.grad = gradient
        self.optimizer = make(self.masters)
        self.clip = clip
        self._fresh = True

    def backward(self, loss: Tensor) -> None:
        """Adds up the weights' gradients."""
        parts = list(torch.autograd.grad(loss, self.working, materialize_grads=True))
        (copy_each if self._fresh else add_each)(self.gradients, parts)
        self._fresh = False

    @torch.no_grad()
    def step(self, lr: float | None = None) -> None:
        if lr is not None:
            self.optimizer.param_groups[0]["lr"] = lr
        norm = nn.utils.get_total_norm(self.gradients)
        # Looking at the norm saves a pass over the gradients, but would make the host wait for a GPU.
        if norm.is_cuda or norm > self.clip:
            nn.utils.clip_grads_with_norm_(self.masters, self.clip, norm)
        self.optimizer.step()
        if self.working[0].dtype != torch.float32:
            copy_each(self.working, self.masters)
        self._fresh = True

    def weights(self) -> dict[str, Array]:
        return {name: m.cpu().numpy().copy() for name, m in zip(self.names, self.masters, strict=True)}
