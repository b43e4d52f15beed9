"""TCR's objective: restore the masked tokens of a title."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor
from torch.nn import functional as F

from vsbench import Array
from vsbench.compute import tensor
from vsbench_tcr.encoding import Codec, Sample, padded
from vsbench_tcr.model import Generator

MOST_MASKED = 20


def mask_titles(titles: Array, ratio: float, codec: Codec, rng: np.random.Generator) -> tuple[Array, Array]:
    """From (..., length) padded titles: what the model is shown, and where the loss is taken."""
    real = titles != codec.pad
    count = np.clip(np.round(ratio * real.sum(-1, keepdims=True)), 1, MOST_MASKED)
    chosen = np.where(real, rng.random(titles.shape), 2).argsort(-1).argsort(-1) < count
    fate, other = rng.random(titles.shape), rng.integers(codec.tokenizer.get_vocab_size(), size=titles.shape)
    return np.select([chosen & (fate < 0.8), chosen & (fate < 0.9)], [codec.mask, other], titles), chosen


def title_loss(model: Generator, batch: Sequence[Sample], rng: np.random.Generator) -> Tensor:
    codec, device = model.codec, next(model.parameters()).device
    titles = padded([sample.title for sample in batch], codec.pad)[:, None].repeat(model.config.maskings, 1)
    shown, chosen = mask_titles(titles, model.config.mask_ratio, codec, rng)
    states = model.decode(model.encode(batch), tensor(shown, device))[0]
    logits = model.head(states[tensor(chosen, device)])
    return F.cross_entropy(logits.float(), tensor(titles[chosen], device))
