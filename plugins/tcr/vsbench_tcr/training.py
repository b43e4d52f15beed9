"""The training loop of tcr and bert2bert. It keeps the epoch with the best validation ROUGE."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean

import numpy as np
import torch
from torch import Tensor, nn

from vsbench import Context, Weights
from vsbench.compute import MasterOptimizer, dtype_of
from vsbench_tcr.config import ModelConfig
from vsbench_tcr.encoding import Sample
from vsbench_tcr.rouge import rouge

WARMUP = 0.1


def mean_rouge(samples: Sequence[Sample], titles: Sequence[str]) -> float:
    """The mean of ROUGE-1, -2 and -L, which chooses among epochs and among rounds."""
    pairs = zip(samples, titles, strict=True)
    return fmean(fmean(rouge(sample.truth, title).values()) for sample, title in pairs)


def train_model[M: nn.Module](
    model: M,
    train: Sequence[Sample],
    loss_of: Callable[[M, Sequence[Sample], np.random.Generator], Tensor],
    validate: Callable[[M], float],
    stage: str,
    config: ModelConfig,
    context: Context,
) -> Weights:
    rng = np.random.default_rng([context.seed, *stage.encode()])
    make = partial(torch.optim.AdamW, fused=True)
    optimizer = MasterOptimizer(model.to(context.device), dtype_of(context), make, clip=1.0)
    batches = math.ceil(len(train) / config.batch)
    best, kept = -1.0, {}
    for epoch in range(config.epochs):
        model.train()
        losses = []
        for number, batch in enumerate(np.array_split(rng.permutation(len(train)), batches)):
            loss = loss_of(model, [train[index] for index in batch.tolist()], rng)
            optimizer.backward(loss)
            done = (epoch * batches + number + 0.5) / (config.epochs * batches)
            optimizer.step(config.lr * min(done / WARMUP, (1 - done) / (1 - WARMUP)))
            losses.append(loss.item())
            update, recent = epoch * batches + number + 1, fmean(losses[-20:])
            context.progress(f"{stage}, update", update, config.epochs * batches, {"loss": recent})
        score = validate(model.eval())
        values = {"loss": fmean(losses), "validation_rouge": score, "samples": len(train)}
        context.log(stage, epoch + 1, config.epochs, **values)
        if score >= best:
            best, kept = score, optimizer.weights()
    return kept
