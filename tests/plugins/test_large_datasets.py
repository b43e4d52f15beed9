"""A large dataset's features are read from disk when they are asked for, and no baseline keeps them."""

from collections import Counter
from dataclasses import replace
from functools import partial

import pytest

from first_updates import CASES, method_and_config, video
from vsbench import Context
from vsbench.io.arrays import LazyArray


@pytest.mark.parametrize("case", [case for case in CASES if " " not in case])
def test_each_epoch_reads_each_video_afresh(case):
    def read(whole):
        reads[whole.steps] += 1
        return whole.features.copy()

    (method, config), reads, videos = method_and_config(case), Counter(), [video(2), video(3)]
    train = [
        replace(each, features=LazyArray(partial(read, each), each.features.shape, "")) for each in videos
    ]
    training = method.fit(train, config, Context(0, "cpu", labels=[each.features[:, 0] for each in videos]))
    next(training)
    assert not reads
    list(training)
    epochs = CASES[case].get("epochs") or config.generator_epochs
    assert min(reads[each.steps] for each in videos) >= epochs > 1


@pytest.mark.parametrize("case", ["drdsn", "casum", "vasnet"])
def test_a_worker_keeps_few_kernels_only_for_many_videos(monkeypatch, case):
    monkeypatch.setenv("VSBENCH_WORKER", "1")
    monkeypatch.setattr("vsbench.compute.device.tune_process", (asked := []).append)
    method, config = method_and_config(case)
    for videos, small_caches in [(40, False), (3000, True)]:
        next(method.fit([video(2)] * videos, config, Context(0, "cpu")))
        assert asked[-1] is small_caches
