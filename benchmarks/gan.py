"""The CPU time of training each SUM-GAN method on TVSum videos, against the plain form.

The plain form is so slow that an epoch here is only a few videos, cut short at the released width.
"""

import time
from collections.abc import Iterator
from dataclasses import replace

from benchmarks.plain_gan import FORMS
from benchmarks.timing import report, tvsum_parser, tvsum_videos
from vsbench import Context
from vsbench.core.registry import get_method

# SUM-GAN's discriminator would skip so few videos, and SUM-SR yields only after a round.
ONE_EPOCH = {
    "sumgan": {"discriminator_skip": 0},
    "csnet": {"discriminator_skip": 0},
    "sum-sr": {"reconstructor_epochs": 1, "epochs": 1},
}


def next_epoch(training: Iterator[object]) -> float:
    start = time.process_time()
    next(training)
    return time.process_time() - start


if __name__ == "__main__":
    parser = tvsum_parser(__doc__)
    parser.add_argument("--width", type=int, help="(default: the released width)")
    parser.add_argument("--videos", type=int, default=1)
    parser.add_argument("--steps", type=int, default=200, help="Longer videos are cut to this length")
    arguments = parser.parse_args()
    videos = [
        replace(video, features=video.features[: arguments.steps], picks=video.picks[: arguments.steps])
        for video in tvsum_videos(arguments.data, arguments.videos)
    ]
    for name, form in FORMS.items():
        method = get_method(name)
        config = method.config(**ONE_EPOCH.get(name, {}))
        config = replace(config, width=arguments.width or config.width)
        ours, plain = method.fit(videos, config, Context(device="cpu")), form(videos, config, 0)
        next(ours), next(ours), next(plain)  # building the model, compiling and Adam's first step
        report(f"{name}, width {config.width}", next_epoch(plain), next_epoch(ours))
