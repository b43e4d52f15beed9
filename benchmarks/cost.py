"""The paper's Table IV: the cost of scoring 128 steps of 1024-d features, at each published size."""

import os

from benchmarks.timing import seconds
from vsbench import Context
from vsbench.compute import weights_of
from vsbench.core.registry import get_method
from vsbench.jobs.cost import measure
from vsbench.summarization.samples import random_video
from vsbench_trsum.model import Summarizer

METHODS = [
    "trsum-paper",
    "rssum",
    "drdsn",
    "sum-ind",
    "casum",
    "segsum",
    "vasnet",
    "sumgan-aae",
    "trsum-plus",
]

if __name__ == "__main__":
    os.environ["VSBENCH_WORKER"] = "1"  # to be tuned as a job is
    video, times = random_video(128, 1024), {}
    for name in METHODS:
        method, context = get_method(name), Context(device="cpu", labels=[video.features[:, 0]])
        config = method.config()
        if name == "trsum-paper":  # whose first checkpoint would wait for a trained generator
            untrained = weights_of(Summarizer(1024, config))
        else:
            untrained = next(method.fit([video], config, context)).named_weights()
        checkpoint = method.load(untrained, config, context)
        cost = measure(checkpoint, video)
        (times[name],) = seconds(lambda checkpoint=checkpoint: checkpoint.predict(video), repeats=5)
        print(
            f"{name:<12}{sum(each.size for each in untrained.values()):>12,} parameters "
            f"{cost.get('multiply_adds', float('nan')):9.2e} multiply-adds "
            f"{1000 * times[name]:7.1f} ms {cost['score_bytes'] / 2**20:6.1f} MB"
        )
    print(f"TR-SUM scores {times['rssum'] / times['trsum-paper']:.0f} times as fast as RS-SUM")
