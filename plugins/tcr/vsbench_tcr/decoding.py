"""Writes titles, and reads from their attention which sentences and frames mattered."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from vsbench import Array, Context
from vsbench_tcr.beam import Stepper, beam_search
from vsbench_tcr.config import FrameScore
from vsbench_tcr.encoding import Codec, Sample
from vsbench_tcr.model import Generator, Memory

BATCH = 32


@dataclass(frozen=True)
class Generated:
    title: str
    sentences: Array
    """The sample's sentences, the most voted for first."""
    frames: Array
    """Its frames, the most attended first."""


def next_token(logits: Tensor, codec: Codec, first: bool) -> Tensor:
    """Log-probabilities from (..., vocabulary) logits. A title holds no special token, and is never empty."""
    logits = logits.float()
    logits[..., [token for token in codec.special if first or token != codec.sep]] = -torch.inf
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
        logits = self.model.head(states[:, :, -1])
        return next_token(logits, self.model.codec, first=not tokens.shape[2]), attention[:, :, -1]

    def keep(self, samples: Tensor, parents: Tensor) -> None:
        assert self.past
        if len(samples) < len(self.source.bias):
            self.source = self.source.rows(samples)
        chosen = samples[:, None], slice(None), parents
        self.past = [(key[chosen].transpose(1, 2), value[chosen].transpose(1, 2)) for key, value in self.past]


def ranked(sample: Sample, attention: Array, frame_score: FrameScore) -> tuple[Array, Array]:
    """The order of sentences and of frames, from (title tokens, source length) attention."""
    owner = np.repeat(np.arange(len(sample.sentences)), [len(each) for each in sample.sentences])
    to_text, to_frames, _ = np.split(attention[:, 1:], [len(owner), len(owner) + len(sample.frames)], axis=1)
    votes = np.bincount(owner[to_text.argmax(1)], minlength=len(sample.sentences)) if len(owner) else owner
    # Under ranks, a token that hardly looks at any frame has as much say as the one that a frame decided.
    points = (to_frames.argsort(1).argsort(1) if frame_score == "ranks" else to_frames).sum(0)
    # Attention breaks ties between equal votes or points.
    return np.lexsort((-np.bincount(owner, to_text.sum(0)), -votes)), np.lexsort((-to_frames.sum(0), -points))


@torch.no_grad()
def search(
    stepper: Callable[[Sequence[Sample]], Stepper],
    samples: Sequence[Sample],
    codec: Codec,
    batch: int,
    context: Context,
) -> Iterator[tuple[int, str, Tensor]]:
    """Each sample's index, its title, and the stepper's notes on each token. Short sources come first."""
    config, device = codec.config, torch.device(context.device)
    order = sorted(range(len(samples)), key=lambda index: len(samples[index].tokens))
    for first in range(0, len(order), batch):
        indices = order[first : first + batch]
        steps = stepper([samples[index] for index in indices])
        found = beam_search(
            steps, len(indices), config.beam, codec.sep, config.max_title, config.length_penalty, device
        )
        for index, (tokens, notes) in zip(indices, found, strict=True):
            yield index, codec.text(tokens), notes
        context.progress("titles", first + len(indices), len(samples), {})


def write(
    model: Generator,
    samples: Sequence[Sample],
    context: Context,
    frame_score: FrameScore = "attention",
    stepper: Callable[[Generator, Sequence[Sample]], Stepper] = CachedStepper,
) -> list[Generated]:
    written = {
        index: Generated(title, *ranked(samples[index], attention.cpu().numpy(), frame_score))
        for index, title, attention in search(partial(stepper, model), samples, model.codec, BATCH, context)
    }
    return [written[index] for index in range(len(samples))]
