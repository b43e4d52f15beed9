"""Masked title training, keeping the epoch with the best validation ROUGE."""

import math
from collections.abc import Sequence
from functools import partial
from statistics import fmean

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from vsbench import Array, Context, Weights
from vsbench.compute import MasterOptimizer, dtype_of, tensor
from vsbench_tcr.decoding import write
from vsbench_tcr.encoding import Codec, Sample
from vsbench_tcr.model import Generator, padded
from vsbench_tcr.rouge import rouge

MOST_MASKED = 20
WARMUP = 0.1


def mask_titles(titles: Array, codec: Codec, rng: np.random.Generator) -> tuple[Array, Array]:
    """From (..., length) padded titles: what the model is shown, and where the loss is taken."""
    real = titles != codec.pad
    count = np.clip(np.round(codec.config.mask_ratio * real.sum(-1, keepdims=True)), 1, MOST_MASKED)
    chosen = np.where(real, rng.random(titles.shape), 2).argsort(-1).argsort(-1) < count
    fate, other = rng.random(titles.shape), rng.integers(codec.tokenizer.get_vocab_size(), size=titles.shape)
    return np.select([chosen & (fate < 0.8), chosen & (fate < 0.9)], [codec.mask, other], titles), chosen


def title_loss(model: Generator, batch: Sequence[Sample], rng: np.random.Generator) -> Tensor:
    codec, device = model.codec, next(model.parameters()).device
    titles = padded([sample.title for sample in batch], codec.pad)[:, None].repeat(codec.config.maskings, 1)
    shown, chosen = mask_titles(titles, codec, rng)
    states = model.decode(model.encode(batch), tensor(shown, device))[0]
    logits = model.head(states[tensor(chosen, device)])
    return F.cross_entropy(logits.float(), tensor(titles[chosen], device))


def train_round(
    model: Generator, train: Sequence[Sample], validation: Sequence[Sample], stage: str, context: Context
) -> Weights:
    config, rng = model.codec.config, np.random.default_rng([context.seed, *stage.encode()])
    make = partial(torch.optim.AdamW, fused=True)
    optimizer = MasterOptimizer(model.to(context.device), dtype_of(context), make, clip=1.0)
    batches = math.ceil(len(train) / config.batch)
    best, kept = -1.0, {}
    for epoch in range(config.epochs):
        model.train()
        losses = []
        for number, batch in enumerate(np.array_split(rng.permutation(len(train)), batches)):
            loss = title_loss(model, [train[index] for index in batch], rng)
            optimizer.backward(loss)
            done = (epoch * batches + number + 0.5) / (config.epochs * batches)
            optimizer.step(config.lr * min(done / WARMUP, (1 - done) / (1 - WARMUP)))
            losses.append(loss.item())
            update, recent = epoch * batches + number + 1, fmean(losses[-20:])
            context.progress(f"{stage}, update", update, config.epochs * batches, {"loss": recent})
        titles = write(model.eval(), validation)
        pairs = zip(validation, titles, strict=True)
        scores = [fmean(rouge(sample.truth, new.title).values()) for sample, new in pairs]
        context.log(stage, epoch + 1, config.epochs, loss=fmean(losses), validation_rouge=fmean(scores))
        if fmean(scores) >= best:
            best, kept = fmean(scores), optimizer.weights()
    return kept
