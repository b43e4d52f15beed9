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
