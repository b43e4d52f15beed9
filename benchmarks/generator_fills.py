"""TR-SUM's generator against two fills that learn nothing, on held-out frames of which half are masked.

It takes the generator of fold 0 and seed 0 from the runs folder, or trains it there.
"""

from pathlib import Path

import numpy as np
import torch

from benchmarks.timing import tvsum_parser
from vsbench import Context
from vsbench.jobs.plan import Manifest, training_key
from vsbench.jobs.store import Store
from vsbench.sources import open_source
from vsbench_trsum import windows
from vsbench_trsum.batching import Features
from vsbench_trsum.config import TrSumConfig
from vsbench_trsum.generator import frozen_generator, trained_generator
from vsbench_trsum.reconstruction import frame_losses, losses_of

if __name__ == "__main__":
    parser = tvsum_parser(__doc__)
    parser.add_argument("--width", type=int, default=0)
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    args = parser.parse_args()
    source, config = open_source("tvsum-5fold", args.data), TrSumConfig(width=args.width)
    dataset = source.task.load(source.protocol, source.path)
    training = training_key("trsum", 0, "auto", Manifest.of(dataset, source.protocol), 0)
    context = Context(0, "cpu", stage_path=lambda key: Store(args.runs).stage_path([training, key]))
    train, test = (
        [dataset.items[key] for key in keys] for keys in (dataset.folds[0].train, dataset.folds[0].test)
    )
    generator = frozen_generator(trained_generator(train, config, context)[0], config, context)

    rng, features = np.random.default_rng(0), Features(test, context)
    frames = torch.tensor(windows.for_epoch(test, config.window, rng).frames)
    masked = (frames >= 0) & torch.tensor(rng.random(frames.shape) < 0.5)
    shown = frames.masked_fill(masked, -1)
    distance = (torch.arange(config.window) - torch.arange(config.window)[:, None]).abs()
    losses = {"generator": losses_of(generator, features, frames, shown, config)}
    for name, nearness in (
        ("mean of the visible frames", 0 * distance),
        ("neighbours by exp(-distance)", -distance),
    ):
        weights = nearness.where(shown[:, None] >= 0, -1e9).float().softmax(-1)
        losses[name] = frame_losses(
            weights @ features.targets(shown), features.targets(frames), masked, config
        )
    for name, loss in losses.items():
        print(f"{name:<30} {loss[masked].mean():.3f}")
