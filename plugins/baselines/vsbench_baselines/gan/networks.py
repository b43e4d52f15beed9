"""The networks that the family shares. They run in float32."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vsbench.compute import tensor


def two_layer_lstm(inputs: int, width: int, bidirectional: bool = False) -> nn.LSTM:
    """It reads (batch, steps, inputs). Its last hidden and cell states are each (layers, batch, width)."""
    return nn.LSTM(inputs, width, num_layers=2, batch_first=True, bidirectional=bidirectional)


class Scorer(nn.Module):
    """The compression, a bidirectional LSTM and a linear layer: all that is needed to score a video."""

    def __init__(self, dim: int, width: int, outputs: int = 1) -> None:
        super().__init__()
        self.compress = nn.Linear(dim, width)
        self.lstm = two_layer_lstm(width, width, bidirectional=True)
        self.head = nn.Linear(2 * width, outputs)

    def outputs(self, compressed: Tensor) -> Tensor:
        """(steps, outputs), from (steps, width)."""
        outputs: Tensor = self.head(self.lstm(compressed)[0])
        return outputs

    def logits(self, features: Tensor, compressed: Tensor) -> Tensor:
        """(steps,), whose sigmoids are the scores."""
        return self.outputs(compressed)[:, 0]

    def forward(self, features: Tensor) -> Tensor:
        return self.logits(features, self.compress(features))


class Decoder(nn.Module):
    """A two-layer LSTM whose input is a linear map of its own last output, so it runs one step at a time.

    With attention, a context joins that input: the encoder's outputs, weighted by their match with a query.
    """

    def __init__(self, width: int, attention: bool) -> None:
        super().__init__()
        self.feedback = nn.Linear(width, width)
        self.lower = nn.LSTMCell(2 * width if attention else width, width)
        self.upper = nn.LSTMCell(width, width)
        self.query = nn.Linear(2 * width, width) if attention else None

    def forward(self, encoded: Tensor, hidden: Tensor, cell: Tensor) -> Tensor:
        """The top outputs, shaped like `encoded` (batch, steps, width), from (2, batch, width) states."""
        lower, upper = zip(hidden, cell, strict=True)
        keys, outputs = encoded.mT, [torch.zeros_like(hidden[0])]
        for _ in range(encoded.shape[1]):
            x = self.feedback(outputs[-1])
            if self.query:
                query = self.query(torch.cat([lower[0], upper[0]], 1))[:, None]
                context = (query @ keys).softmax(2) @ encoded
                x = torch.cat([x, context.squeeze(1)], 1)
            lower = self.lower(x, lower)
            upper = self.upper(lower[0], upper)
            outputs.append(upper[0])
        return torch.stack(outputs[1:], 1)


class AttentionAutoencoder(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.encoder = two_layer_lstm(inputs, width)
        self.decoder = Decoder(width, attention=True)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The decoder's (batch, steps, width) outputs, and a KL term of 0: this one has no prior."""
        encoded, (hidden, cell) = self.encoder(x)
        return self.decoder(encoded, hidden, cell), x.new_zeros(len(x))


class VariationalEncoder(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.lstm = two_layer_lstm(width, width)
        self.mean = nn.Linear(width, width)
        self.variance = nn.Linear(width, width)


class VariationalAutoencoder(nn.Module):
    def __init__(self, width: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.encoder = VariationalEncoder(width)
        self.decoder = Decoder(width, attention=False)
        self.rng = rng

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The decoder's (batch, steps, width) outputs, and the (batch,) KL terms."""
        encoded, (hidden, cell) = self.encoder.lstm(x)
        mean, variance = self.encoder.mean(hidden), F.softplus(self.encoder.variance(hidden))
        noise = tensor(self.rng.standard_normal((len(x), 2, x.shape[2]), np.float32), x.device)
        sample = mean + variance.sqrt() * noise.transpose(0, 1)
        kl = 0.5 * (variance + mean.square() - 1 - variance.log()).sum((0, 2))
        return self.decoder(encoded, sample, cell), kl


class Discriminator(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.lstm = two_layer_lstm(width, width)
        self.head = nn.Linear(width, 1)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Each video's last hidden state (batch, width), and the (batch,) logits that it is an original."""
        last = self.lstm(x)[1][0][-1]
        return last, self.head(last)[:, 0]


class SumGan(nn.Module):
    """A scorer, an autoencoder that rebuilds the video from its weighted steps, and a discriminator."""

    def __init__(self, scorer: Scorer, autoencoder: AttentionAutoencoder | VariationalAutoencoder) -> None:
        super().__init__()
        self.scorer, self.autoencoder = scorer, autoencoder
        self.discriminator = Discriminator(scorer.compress.out_features)

    def score(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The (steps, width) compressed features, and the (steps,) scores."""
        original = self.scorer.compress(features)
        return original, self.scorer.logits(features, original).sigmoid()

    def rebuild(self, original: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
        """A reconstruction and a KL term for each row of `weights` (batch, steps)."""
        decoded, kl = self.autoencoder(original * weights[:, :, None])
        return decoded.flip(1), kl

    def judge(self, original: Tensor, rebuilt: Tensor) -> tuple[Tensor, Tensor]:
        """Each reconstruction's loss, and the discriminator's logits: the original's first, then theirs."""
        last, logits = self.discriminator(torch.cat([original[None], rebuilt]))
        return torch.linalg.vector_norm(last[1:] - last[0], dim=1), logits
