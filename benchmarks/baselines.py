"""The time of one epoch of each baseline at its released size, on a fold's worth of TVSum videos.

The GAN family is so slow that it is timed on one video. On a CPU, it is the time of all threads added up.
"""

import os
import time
from collections.abc import Sequence

import numpy as np

from benchmarks.timing import tvsum_parser, tvsum_videos
from vsbench import Context, Video
from vsbench.core.registry import get_method

TWO_EPOCHS = {
    "drdsn": {"epochs": 2},
    "sum-ind": {"epochs": 2},
    "casum": {"epochs": 2},
    "segsum": {"epochs": 2},
    "vasnet": {"epochs": 2},
    "rssum": {"generator_epochs": 2},
}
GANS = {
    "sumgan": {"epochs": 2, "discriminator_skip": 0},
    "sumgan-sl": {"epochs": 2},
    "sumgan-aae": {"epochs": 2},
    "ac-sumgan": {"epochs": 2},
    "csnet": {"epochs": 2, "discriminator_skip": 0},
    "sum-sr": {"rounds": 2, "reconstructor_epochs": 1, "epochs": 1},
}


def second_epoch(name: str, videos: Sequence[Video], device: str, precision: str) -> float:
    """The first epoch also compiles kernels and starts the optimiser."""
    method, checkpoints, logs = get_method(name), [], []
    labels = [np.arange(video.steps) for video in videos]
    now = time.process_time if device == "cpu" else time.perf_counter
    context = Context(0, device, precision, labels=labels, progress=lambda *_: logs.append(now()))
    for _ in method.fit(videos, method.config(**(TWO_EPOCHS | GANS)[name]), context):
        checkpoints.append(now())
    *_, start, end = logs if name == "rssum" else checkpoints  # its epochs yield no checkpoint
    return end - start


if __name__ == "__main__":
    parser = tvsum_parser(__doc__)
    parser.add_argument("--methods", nargs="+", choices=TWO_EPOCHS | GANS, default=list(TWO_EPOCHS | GANS))
    parser.add_argument("--precision", choices=["auto", "float32", "bfloat16"], default="auto")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    options = parser.parse_args()
    os.environ["VSBENCH_WORKER"] = "1"  # to be tuned as a job is
    fold = tvsum_videos(options.data, 40)
    for name in options.methods:
        videos = [min(fold, key=lambda video: video.steps)] if name in GANS else fold
        steps = sum(video.steps for video in videos)
        seconds = second_epoch(name, videos, options.device, options.precision)
        print(f"{name:<12}{steps:>7,} steps {seconds:7.2f} s", flush=True)
