"""TR-SUM's generator against fills that learn nothing, on the test videos of a protocol's first fold.

Half of the frames are masked at random, as they are for the summarizer's rewards. Every fill is made and
judged in the generator's own feature space.
"""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
import torch
from torch.nn import functional as F

from benchmarks.timing import tvsum_parser
from vsbench import Context, Video, Weights
from vsbench.compute import tensor
from vsbench.core.benchmark import open_benchmark
from vsbench.core.registry import get_method
from vsbench.core.settings import configure
from vsbench_trsum import windows
from vsbench_trsum.batching import Features
from vsbench_trsum.config import TrSumConfig
from vsbench_trsum.generator import GeneratorTrainer, trained_generator
from vsbench_trsum.model import Generator, restored
from vsbench_trsum.projection import projection_in
from vsbench_trsum.reconstruction import losses_of
from vsbench_trsum.shared.losses import frame_losses


def fills(
    weights: Weights, videos: Sequence[Video], config: TrSumConfig, context: Context
) -> dict[str, float]:
    """Each fill's mean loss on the masked frames."""
    rng, features = np.random.default_rng(0), Features(videos, projection_in(weights), context)
    frames = tensor(windows.for_epoch(videos, config.window, rng).frames, context.device)
    masked = (frames >= 0) & tensor(rng.random(frames.shape) < 0.5, context.device)
    shown, steps = frames.masked_fill(masked, -1), torch.arange(config.window, device=context.device)
    generator = restored(Generator, weights, config, context)
    losses = {"generator": losses_of(generator, features, frames, shown, config)}
    for name, slope in (("mean of the visible frames", 0.0), ("neighbours by exp(-distance)", 1.0)):
        shares = (-slope * (steps - steps[:, None]).abs()).where(shown[:, None] >= 0, -1e9).softmax(-1)
        fill = F.normalize(shares @ features.targets(shown), dim=-1)
        losses[name] = frame_losses(fill, features.targets(frames), (frames >= 0).sum(1), config)
    return {name: loss[masked].mean().item() for name, loss in losses.items()}


if __name__ == "__main__":
    parser = tvsum_parser(__doc__)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting of trsum")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--protocol", default="tvsum-dev")
    args = parser.parse_args()
    source = open_benchmark(args.protocol, args.data)
    dataset = source.task.load(source.protocol, source.path)
    train, test = (
        [dataset.items[key] for key in keys] for keys in (dataset.folds[0].train, dataset.folds[0].test)
    )
    config, rows = configure(get_method("trsum"), dict(each.split("=") for each in args.set)), []
    for seed in range(args.seeds):
        context = Context(seed)
        untrained = fills(GeneratorTrainer(train, config, context).weights(), test, config, context)
        trained = fills(trained_generator(train, config, context)[0], test, config, context)
        rows.append({"untrained generator": untrained["generator"], **trained})
    for name in rows[0]:
        print(f"{name:<30} {fmean(row[name] for row in rows):.4f}")
