"""What one prediction costs."""

import sys
import timeit
import tracemalloc
from typing import Any

from vsbench.api.method import Checkpoint
from vsbench.api.weights import as_array


def measure(checkpoint: Checkpoint, item: Any) -> dict[str, float]:
    """Parameters, time and peak working memory, and multiply-adds for methods that use torch."""
    weights = checkpoint.named_weights()
    cost = {}
    if weights is not None:
        arrays = (as_array(each) for name, each in weights.items() if not name.startswith("_"))
        cost["parameters"] = float(sum(each.size for each in arrays if each.dtype.kind == "f"))

    def work() -> object:
        return checkpoint.predict_all([item])

    cost["score_seconds"] = min(timeit.repeat(work, number=1, repeat=3))
    tracemalloc.start()
    try:
        work()
        cost["score_bytes"] = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    if "torch" in sys.modules:
        from vsbench.compute.counting import Counter

        with Counter() as counter:
            work()
        cost["score_bytes"] += counter.peak_bytes
        if counter.multiply_adds:
            cost["multiply_adds"] = counter.multiply_adds
    return cost
