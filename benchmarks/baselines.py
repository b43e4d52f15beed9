"""An epoch of each baseline on TVSum videos, and RS-SUM's scoring, against the plain forms.

The GAN family has a benchmark of its own.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch

from benchmarks import plain_baselines, plain_rssum
from benchmarks.timing import report, seconds, tvsum_parser, tvsum_videos
from vsbench import Context, Video
from vsbench.core.registry import get_method
from vsbench_trsum.rssum import scoring, training
from vsbench_trsum.rssum.config import RsSumConfig

VIDEOS = {"drdsn": 10, "sum-ind": 10, "casum": 40, "segsum": 40, "vasnet": 10, "rssum": 10}
"""Those that take one step an epoch get a whole fold, over which that step's cost is spread."""


def time_epoch(name: str, videos: Sequence[Video], precision: str, repeats: int) -> None:
    method = get_method(name)
    context = Context(0, "cpu", precision, labels=[np.arange(video.steps) for video in videos])
    ours = method.fit(videos, method.config(), context)
    plain = plain_baselines.trainer(name, videos, method.config(), next(ours).weights(), context)
    times = seconds(partial(next, plain), partial(next, ours), repeats=repeats)
    report(f"{name}, {len(videos)} videos, {context.precision}", *times)


def time_rssum(videos: Sequence[Video], precision: str, repeats: int) -> None:
    config, context = RsSumConfig(passes=5), Context(0, "cpu", precision)
    plain = training.Trainer(videos, config, Context(0, "cpu", "float32"))
    ours = training.Trainer(videos, config, context)
    plain_epoch = partial(plain_rssum.epoch, plain, torch.optim.AdamW(plain.model.parameters(), 1e-4))
    times = seconds(plain_epoch, partial(ours.epoch, 1), repeats=repeats)
    report(f"rssum, {len(videos)} videos, {context.precision}", *times)

    video = min(videos, key=lambda each: each.steps)
    times = seconds(
        partial(plain_rssum.score, plain.model, config, 0, video),
        partial(scoring.score, ours.model, config, context, video),
        repeats=repeats,
    )
    report(f"rssum scores {video.steps} steps, passes={config.passes}", *times)


if __name__ == "__main__":
    parser = tvsum_parser(__doc__)
    parser.add_argument("--methods", nargs="+", choices=VIDEOS, default=list(VIDEOS))
    parser.add_argument("--precision", choices=["auto", "float32", "bfloat16"], default="auto")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    videos = tvsum_videos(options.data, max(VIDEOS.values()))
    for name in options.methods:
        run = time_rssum if name == "rssum" else partial(time_epoch, name)
        run(videos[: VIDEOS[name]], options.precision, options.repeats)
