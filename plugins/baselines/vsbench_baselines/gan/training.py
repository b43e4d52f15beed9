"""The adversarial training loop, and the parts of it that AC-SUM-GAN and SUM-SR use in their own."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor, nn

from vsbench import Checkpoint, Context, Video, Weights
from vsbench.compute import tensor
from vsbench.io.errors import warn
from vsbench_baselines.entries.gan_family import GanConfig
from vsbench_baselines.gan.networks import Scorer, SumGan
from vsbench_baselines.scoring import checkpoint, restored

CLIP = 5.0

Loss = Callable[[SumGan, Tensor], tuple[Tensor, dict[str, Tensor]]]
"""From the model and one video's (steps, dim) features, to a loss and the terms of it that are logged."""


def adam(lr: float, *parts: nn.Module) -> torch.optim.Adam:
    return torch.optim.Adam(nn.ModuleList(parts).parameters(), lr, fused=True)


def minimise(loss: Tensor, optimizer: torch.optim.Adam, model: nn.Module) -> None:
    """As in the released code, this zeroes only the optimiser's own gradients, and clips the whole model's.

    So the gradients that other updates left behind count towards the norm.
    """
    optimizer.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), CLIP)
    optimizer.step()


class Means:
    """An epoch's losses. They stay on the device until it ends, so that a GPU is never kept waiting."""

    def __init__(self) -> None:
        self._sums: dict[str, Tensor] = {}
        self._counts: dict[str, int] = defaultdict(int)

    def add(self, **values: Tensor) -> None:
        for name, value in values.items():
            self._sums[name] = value.detach().mean() + self._sums.get(name, 0)
            self._counts[name] += 1

    def result(self) -> dict[str, float]:
        return {name: total.item() / self._counts[name] for name, total in self._sums.items()}


def train_gan(
    model: SumGan,
    losses: tuple[Loss, Loss, Loss],
    train: Sequence[Video],
    config: GanConfig,
    context: Context,
    discriminator_skip: int = 0,
    decay_after: int | None = None,
) -> Iterator[Checkpoint]:
    """Each video makes three updates, each with its own loss, forward pass and Adam.

    They train the scorer and the encoder, then the decoder, then the discriminator. All three also train the
    compression. After `decay_after` epochs, every learning rate falls tenfold.
    """
    if len(train) <= discriminator_skip:
        warn(f"The discriminator never trains: discriminator_skip covers all {len(train)} training videos.")
    model.to(context.device)
    optimizers = [
        adam(config.lr, model.scorer, model.autoencoder.encoder),
        adam(config.lr, model.scorer.compress, model.autoencoder.decoder),
        adam(config.discriminator_lr, model.scorer.compress, model.discriminator),
    ]
    updates = list(zip(losses, optimizers, strict=True))

    yield checkpoint(model.scorer, context)
    for epoch in range(config.epochs):
        if epoch == decay_after:
            for optimizer in optimizers:
                optimizer.param_groups[0]["lr"] /= 10
        means = Means()
        for index, video in enumerate(train):
            features = tensor(video.features, context.device)
            for loss_of, optimizer in updates[:2] if index < discriminator_skip else updates:
                loss, terms = loss_of(model, features)
                minimise(loss, optimizer, model)
                means.add(**terms)
        yield checkpoint(model.scorer, context, **means.result())


def dim_of(weights: Weights, prefix: str = "") -> int:
    """The width of the features that a saved scorer was trained on."""
    return int(weights[f"{prefix}compress.weight"].shape[1])


def load(weights: Weights, config: GanConfig, context: Context) -> Checkpoint:
    return restored(Scorer(dim_of(weights), config.width), weights, context)
