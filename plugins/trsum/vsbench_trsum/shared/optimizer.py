"""The optimiser, and the generator's schedule."""

import math
from functools import partial

import torch
from torch import nn

from vsbench import Context
from vsbench.compute import MasterOptimizer, dtype_of
from vsbench_trsum.shared.config import ReconstructionConfig


def learning_rate(epoch: float, config: ReconstructionConfig) -> float:
    """A linear warm-up, then a cosine that would reach zero long after training stops."""
    time = epoch / config.generator_epochs
    if time < config.warmup:
        return config.generator_lr * time / config.warmup
    angle = math.pi * (time - config.warmup) / (config.horizon - config.warmup)
    return config.generator_lr * (1 + math.cos(angle)) / 2


def adamw(model: nn.Module, lr: float, config: ReconstructionConfig, context: Context) -> MasterOptimizer:
    make = partial(torch.optim.AdamW, lr=lr, weight_decay=config.weight_decay, fused=True)
    return MasterOptimizer(model.to(context.device), dtype_of(context), make, config.clip)
