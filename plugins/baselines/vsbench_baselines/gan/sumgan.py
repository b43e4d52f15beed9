"""SUM-GAN-AAE (Apostolidis et al., 2020). It runs in float32."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from vsbench import Checkpoint, Context, Video, Weights
from vsbench.compute import tensor, weights_of
from vsbench_baselines.gan.config import SumGanConfig
from vsbench_baselines.scoring import CLIP, head_logits, restored, score


class Scorer(nn.Module):
    def __init__(self, dim: int, width: int) -> None:
        super().__init__()
        self.compress = nn.Linear(dim, width)
        self.lstm = nn.LSTM(width, width, 2, bidirectional=True)
        self.head = nn.Linear(2 * width, 1)

    def logits(self, compressed: Tensor) -> Tensor:
        return head_logits(self.head, self.lstm(compressed)[0])

    def forward(self, features: Tensor) -> Tensor:
        return self.logits(self.compress(features))


class Decoder(nn.Module):
    """An LSTM that starts from the encoder's state and reads its outputs, with Luong's attention."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(width, width, 2)
        self.attend = nn.Linear(width, width)
        self.combine = nn.Linear(2 * width, width)

    def forward(self, encoded: Tensor, state: tuple[Tensor, Tensor]) -> Tensor:
        hidden = self.lstm(encoded.flip(0), state)[0]
        context = (hidden @ self.attend(encoded).T).softmax(1) @ encoded
        return torch.tanh(self.combine(torch.cat([hidden, context], 1))).flip(0)


class Discriminator(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(width, width, 2)
        self.head = nn.Linear(width, 1)

    def forward(self, original: Tensor, rebuilt: Tensor) -> tuple[Tensor, Tensor]:
        """The distance between the two last hidden states, and the (2,) beliefs that each is real."""
        last = self.lstm(torch.stack([original, rebuilt], 1))[1][0][-1]
        return torch.linalg.vector_norm(last[0] - last[1]), head_logits(self.head, last).sigmoid()


def losses(scores: Tensor, distance: Tensor, belief: Tensor, delta: float) -> dict[str, Tensor]:
    """The loss of each of the three updates."""
    return {
        "encoder": distance + (scores.mean() - delta).abs(),
        "decoder": distance + (1 - belief[1]) ** 2,
        "discriminator": (1 - belief[0]) ** 2 + belief[1] ** 2,
    }


class SumGan(nn.Module):
    def __init__(self, dim: int, config: SumGanConfig) -> None:
        super().__init__()
        self.delta = config.delta
        self.scorer = Scorer(dim, config.width)
        self.encoder = nn.LSTM(config.width, config.width, 2)
        self.decoder = Decoder(config.width)
        self.discriminator = Discriminator(config.width)

    def parts(self) -> dict[str, list[nn.Parameter]]:
        """What each update trains. The compression is in all three."""
        modules = {
            "encoder": [self.scorer, self.encoder],
            "decoder": [self.scorer.compress, self.decoder],
            "discriminator": [self.scorer.compress, self.discriminator],
        }
        return {name: list(nn.ModuleList(group).parameters()) for name, group in modules.items()}

    def forward(self, features: Tensor, update: str) -> Tensor:
        original = self.scorer.compress(features)
        # The discriminator's update takes the reconstruction as given.
        with torch.set_grad_enabled(update != "discriminator"):
            scores = self.scorer.logits(original).sigmoid()
            rebuilt = self.decoder(*self.encoder(original * scores[:, None]))
        distance, belief = self.discriminator(original, rebuilt)
        return losses(scores, distance, belief, self.delta)[update]


def fit(train: Sequence[Video], config: SumGanConfig, context: Context) -> Iterator[Checkpoint]:
    inputs = [tensor(video.features, context.device) for video in train]
    model = SumGan(inputs[0].shape[1], config).to(context.device)
    parts = model.parts()
    optimizers = {
        name: torch.optim.Adam(
            part, config.discriminator_lr if name == "discriminator" else config.lr, fused=True
        )
        for name, part in parts.items()
    }
    rng = np.random.default_rng(context.seed)
    predict, weights = partial(score, model.scorer), partial(weights_of, model.scorer)

    yield Checkpoint(predict, weights=weights)
    for _ in range(config.epochs):
        totals = {name: torch.zeros((), device=context.device) for name in parts}
        for index in rng.permutation(len(train)):
            for name, optimizer in optimizers.items():
                loss = model(inputs[index], name)
                optimizer.zero_grad()
                loss.backward(inputs=parts[name])
                nn.utils.clip_grad_norm_(parts[name], CLIP)
                optimizer.step()
                totals[name] += loss.detach()
        yield Checkpoint(
            predict, {name: total.item() / len(train) for name, total in totals.items()}, weights
        )


def load(weights: Weights, config: SumGanConfig, context: Context) -> Checkpoint:
    return restored(Scorer(weights["compress.weight"].shape[1], config.width), weights, context.device)
