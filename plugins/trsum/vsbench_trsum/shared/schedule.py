"""The generator's learning rate."""

import math

from vsbench_trsum.shared.config import ReconstructionConfig


def learning_rate(epoch: float, config: ReconstructionConfig) -> float:
    """A linear warm-up, then a cosine that would reach zero long after training stops."""
    time = epoch / config.generator_epochs
    if time < config.warmup:
        return config.generator_lr * time / config.warmup
    angle = math.pi * (time - config.warmup) / (config.horizon - config.warmup)
    return config.generator_lr * (1 + math.cos(angle)) / 2
