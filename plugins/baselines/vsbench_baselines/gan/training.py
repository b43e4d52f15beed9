"""What the training loops share."""

from collections import defaultdict
from functools import partial

import torch
from torch import Tensor, nn

from vsbench import Checkpoint, Context, Weights
from vsbench.compute import weights_of
from vsbench_baselines.entries.gan_family import GanConfig
from vsbench_baselines.gan.networks import Scorer, SumGan
from vsbench_baselines.scoring import CLIP, restored, score


class Gradients:
    """All of a model's gradients, as views of one vector, so that clipping them is one operation."""

    def __init__(self, model: nn.Module) -> None:
        parameters = list(model.parameters())
        sizes = [each.numel() for each in parameters]
        self.vector = parameters[0].new_zeros(sum(sizes))
        for parameter, view in zip(parameters, self.vector.split(sizes), strict=True):
            parameter.grad = view.view_as(parameter)

    def clip(self) -> None:
        self.vector *= (CLIP / (self.vector.dot(self.vector).sqrt() + 1e-6)).clamp(max=1)


class Update:
    """One of a recipe's updates, with its own Adam for the parts that it trains.

    As in the released code, it zeroes only those parts' gradients, and clips the whole model's. So the
    gradients that other updates left behind count towards the norm.
    """

    def __init__(self, gradients: Gradients, lr: float, *parts: nn.Module) -> None:
        self.gradients, self.parameters = gradients, list(nn.ModuleList(parts).parameters())
        self.optimizer = torch.optim.Adam(self.parameters, lr, fused=True)
        self._own = [each.grad for each in self.parameters if each.grad is not None]

    def minimise(self, loss: Tensor) -> None:
        torch._foreach_zero_(self._own)
        loss.backward()
        self.step()

    def step(self) -> None:
        self.gradients.clip()
        self.optimizer.step()


def three_updates(model: SumGan, lr: float, discriminator_lr: float) -> tuple[Update, Update, Update]:
    """Of the scorer and encoder, the decoder, and the discriminator. Each also trains the compression."""
    gradients, compress = Gradients(model), model.scorer.compress
    return (
        Update(gradients, lr, model.scorer, model.autoencoder.encoder),
        Update(gradients, lr, compress, model.autoencoder.decoder),
        Update(gradients, discriminator_lr, compress, model.discriminator),
    )


class Means:
    """An epoch's losses. They stay on the device until it ends, so that a GPU is never kept waiting."""

    def __init__(self) -> None:
        self._values: dict[str, list[Tensor]] = defaultdict(list)

    def add(self, **values: Tensor) -> None:
        for name, value in values.items():
            self._values[name].append(value.detach())

    def result(self) -> dict[str, float]:
        return {name: torch.stack(values).mean().item() for name, values in self._values.items()}


def checkpoint(scorer: Scorer, **stats: float) -> Checkpoint:
    return Checkpoint(partial(score, scorer), stats, partial(weights_of, scorer))


def dim_of(weights: Weights, prefix: str = "") -> int:
    """The width of the features that a saved scorer was trained on."""
    return int(weights[f"{prefix}compress.weight"].shape[1])


def load(weights: Weights, config: GanConfig, context: Context) -> Checkpoint:
    return restored(Scorer(dim_of(weights), config.width), weights, context.device)
