"""Writes titles, and reads from their attention which sentences and frames mattered."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from vsbench import Array
from vsbench_tcr.beam import Stepper, beam_search
from vsbench_tcr.encoding import Sample
from vsbench_tcr.model import Generator, Memory

BATCH = 32


@dataclass(frozen=True)
class Generated:
    title: str
    sentences: Array
    """The sample's sentences, the most voted for first."""
    frames: Array
    """Its frames, the most attended first."""


def next_token(model: Generator, state: Tensor, first: bool) -> Tensor:
    """Log-probabilities from a [MASK]'s state. A title holds no special token, and is never empty."""
    logits: Tensor = model.head(state).float()
    logits[..., [token for token in model.codec.special if first or token != model.codec.sep]] = -torch.inf
    return logits.log_softmax(-1)


class CachedStepper:
    """Each step runs two tokens: the newest one, whose keys and values are kept, and a [MASK]."""

    def __init__(self, model: Generator, samples: Sequence[Sample]) -> None:
        self.model, self.source = model, model.encode(samples)
        self.past: Memory | None = None

    def step(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        new = F.pad(tokens[..., -1:], (0, 1), value=self.model.codec.mask)
        states, memory, attention = self.model.decode(self.source, new, self.past)
        self.past = [(key[..., :-1, :], value[..., :-1, :]) for key, value in memory]
        return next_token(self.model, states[:, :, -1], first=not tokens.shape[2]), attention[:, :, -1]

    def keep(self, samples: Tensor, parents: Tensor) -> None:
        assert self.past
        if len(samples) < len(self.source.lengths):
            self.source = self.source.rows(samples)
        chosen = samples[:, None], slice(None), parents
        self.past = [(key[chosen].transpose(1, 2), value[chosen].transpose(1, 2)) for key, value in self.past]


def ranked(sample: Sample, attention: Array) -> tuple[Array, Array]:
    """The order of sentences and of frames, from (title tokens, source length) attention."""
    owner = np.repeat(np.arange(len(sample.sentences)), [len(each) for each in sample.sentences])
    to_text, to_frames, _ = np.split(attention[:, 1:], [len(owner), len(owner) + len(sample.frames)], axis=1)
    votes = np.bincount(owner[to_text.argmax(1)], minlength=len(sample.sentences)) if len(owner) else owner
    points = to_frames.argsort(1).argsort(1).sum(0)
    # Attention breaks ties between equal votes or points.
    return np.lexsort((-np.bincount(owner, to_text.sum(0)), -votes)), np.lexsort((-to_frames.sum(0), -points))


@torch.no_grad()
def write(
    model: Generator,
    samples: Sequence[Sample],
    progress: Callable[[int, int], None] = lambda done, total: None,
    stepper: Callable[[Generator, Sequence[Sample]], Stepper] = CachedStepper,
) -> list[Generated]:
    codec, config, device = model.codec, model.codec.config, next(model.parameters()).device
    order = sorted(range(len(samples)), key=lambda index: len(samples[index].tokens))
    written = {}
    for first in range(0, len(order), BATCH):
        indices = order[first : first + BATCH]
        steps = stepper(model, [samples[index] for index in indices])
        found = beam_search(
            steps, len(indices), config.beam, codec.sep, config.max_title, config.length_penalty, device
        )
        for index, (tokens, attention) in zip(indices, found, strict=True):
            written[index] = Generated(codec.text(tokens), *ranked(samples[index], attention.cpu().numpy()))
        progress(len(written), len(samples))
    return [written[index] for index in range(len(samples))]
