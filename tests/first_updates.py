"""A few updates of each trained baseline, on tiny videos, in float32.

`fixtures/first-updates` holds what commit 91173af gave. To write such files, run
`python tests/first_updates.py FOLDER` with the install that is to be recorded.
"""

import sys
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from vsbench import Context, Video
from vsbench.core.registry import get_method

GAN = {"width": 4, "epochs": 3, "lr": 3e-3, "discriminator_lr": 5e-3}
RSSUM = {"width": 8, "heads": 2, "window": 16, "mask_window": 3, "generator_epochs": 4, "passes": 2}
CASES = {
    "drdsn": {"hidden": 4, "epochs": 3, "lr": 1e-3, "horizon": 5},
    "sum-ind": {"hidden": 4, "epochs": 3, "lr": 1e-4},
    "casum": {"block": 20, "epochs": 3, "dropout": 0},
    "casum narrow": {"block": 20, "epochs": 3, "dropout": 0, "width": 6},
    "segsum": {"epochs": 3, "dropout": 0, "decay_every": 2},
    "vasnet": {"epochs": 3, "dropout": 0, "lr": 1e-3},
    "sumgan": GAN | {"discriminator_skip": 1},
    "sumgan-sl": GAN,
    "sumgan-aae": GAN,
    "ac-sumgan": GAN | {"epochs": 2, "lr": 3e-4},
    "csnet": GAN | {"decay_after": 1},
    "sum-sr": {"width": 4, "rounds": 2, "reconstructor_epochs": 2, "epochs": 2, "lr": 3e-3},
    "rssum": RSSUM,
    "rssum deep": RSSUM | {"layers": 2, "loss": "mse+ce", "loss_reduction": "sum"},
    "rssum post-norm": RSSUM | {"layer": "post-norm", "masking": "dynamic"},
}
LARGE = 1000
"""Only a sample is kept of a weight with more entries than this. Those are ac-sumgan's actor."""


def video(steps):
    """With shots of one to seven steps."""
    rng = np.random.default_rng(steps)
    features = rng.random((steps, 8), np.float32) ** 3
    starts = np.append(0, rng.integers(1, 8, steps).cumsum())
    starts = starts[starts < steps]
    shots = np.column_stack([starts, np.append(starts[1:], steps)]) * 15 - [0, 1]
    unit = features / np.linalg.norm(features, axis=1, keepdims=True)
    return Video(unit, 15 * np.arange(steps), 15 * steps, shots)


UNSEEN = video(70)


def method_and_config(case):
    method = get_method(case.split()[0])
    return method, method.config(**CASES[case])


def training_videos(case):
    """A decoder takes one step at a time, so the methods that have one get short videos."""
    if case == "ac-sumgan":
        return [video(steps) for steps in (7, 1, 62)]
    return [
        video(steps)
        for steps in ((13, 1, 6) if "gan" in case or case in ("csnet", "sum-sr") else (15, 47, 60))
    ]


def sample(weight):
    return weight if weight.size <= LARGE else weight.ravel()[:: weight.size // 199].copy()


def record(case, device="cpu"):
    """The weights before and after, each checkpoint's scores, and every statistic."""
    (method, config), videos = method_and_config(case), training_videos(case)
    context = Context(3, device, "float32", labels=[5 * each.features[:, 0] for each in videos])
    seen = [
        (each.named_weights(), each.predict(UNSEEN), each.stats)
        for each in method.fit(videos, config, context)
    ]
    weights, scores, stats = zip(*seen, strict=True)
    curves = {"": stats[1:], **context.curves}
    return {
        **{f"start/{name}": sample(each) for name, each in weights[0].items()},
        **{f"end/{name}": sample(each) for name, each in weights[-1].items()},
        "scores": np.array(scores),
        **{
            f"stats/{stage}/{name}": np.array([point[name] for point in points], float)
            for stage, points in curves.items()
            for name in points[0]
        },
    }


if __name__ == "__main__":
    for case in CASES:
        arrays = {name: each.copy() for name, each in record(case).items()}
        save_file(arrays, Path(sys.argv[1]) / f"{case.replace(' ', '-')}.safetensors")
