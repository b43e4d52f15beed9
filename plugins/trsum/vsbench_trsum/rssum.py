"""RS-SUM: the generator alone, with frames scored by many random maskings."""

from collections.abc import Iterator, Sequence

import numpy as np

from vsbench import Checkpoint, Context, Video, Weights
from vsbench.api import Array
from vsbench.compute import tensor
from vsbench_trsum import windows
from vsbench_trsum.batching import Features
from vsbench_trsum.config import RsSumConfig
from vsbench_trsum.generator import GeneratorTrainer, trained_generator
from vsbench_trsum.model import Generator, restored
from vsbench_trsum.projection import projection_in
from vsbench_trsum.reconstruction import losses_of
from vsbench_trsum.windows import NOTHING


def scores_from_passes(visible: Array, losses: Array) -> Array:
    """(passes, steps) and (passes,) to sigmoid(-mean loss of the passes that saw each step)."""
    seen = visible.sum(0)
    mean = np.where(seen > 0, losses @ visible / np.maximum(seen, 1), losses.mean())
    return np.asarray(1 / (1 + np.exp(mean)))


def load(weights: Weights, config: RsSumConfig, context: Context) -> Checkpoint:
    generator = restored(Generator, weights, config, context)

    def score(video: Video) -> Array:
        rng = np.random.default_rng([context.seed, video.steps])
        hidden = round(config.pass_ratio * video.steps)
        visible = rng.permuted(np.tile(np.arange(video.steps) >= hidden, (config.passes, 1)), axis=1)
        frames = windows.for_scoring(video.steps, config.window)
        shown = np.where(visible[:, frames], frames, NOTHING).reshape(-1, config.window)
        wanted, given = (
            tensor(each, context.device) for each in (np.tile(frames, (config.passes, 1)), shown)
        )
        losses = losses_of(
            generator, Features([video], projection_in(weights), context), wanted, given, config
        )
        sums = losses.view(config.passes, -1).double().sum(1).cpu().numpy()
        return scores_from_passes(visible, sums / (frames != NOTHING).sum())

    return Checkpoint(score, weights=lambda: weights)


def fit(train: Sequence[Video], config: RsSumConfig, context: Context) -> Iterator[Checkpoint]:
    yield load(GeneratorTrainer(train, config, context).weights(), config, context)
    yield load(trained_generator(train, config, context)[0], config, context)
