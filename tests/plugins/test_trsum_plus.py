"""trsum-plus."""

from dataclasses import replace

import numpy as np
import pytest

from surprises import with_surprises
from vsbench import Context
from vsbench.summarization.samples import random_video
from vsbench_trsum.plus import training as plus
from vsbench_trsum.plus.config import PlusConfig

VIDEOS = [random_video(steps, seed=steps) for steps in (1, 30, 211, 500)]


def test_leave_one_out_by_hand():
    features = np.array([[1.0, 0], [0, 1], [1, 0]])
    end = 1 - np.exp(-2) / np.hypot(np.exp(-1), np.exp(-2))
    assert plus.leave_one_out(features, 1) == pytest.approx([end, 1, end])


def test_plus_learns_what_such_frames_look_like():
    video, odd = with_surprises(99)
    config = PlusConfig(contrast=0, position=0, short_shots=0, distilled=1, smoothing=0)
    untrained, trained = plus.fit([with_surprises(seed)[0] for seed in range(12)], config, Context())
    assert np.ptp(untrained.predict(video)) == 0
    assert trained.predict(video)[odd].min() > trained.predict(video)[~odd].max()


def test_plus_is_blind_to_the_backbones_axes_and_width():
    rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((80, 32)))[0].T
    turned = [replace(video, features=(video.features @ rotation).astype("f")) for video in VIDEOS]
    scores = [
        list(plus.fit(each[:3], PlusConfig(), Context()))[-1].predict(each[3]) for each in (VIDEOS, turned)
    ]
    assert scores[0] == pytest.approx(scores[1], abs=0.005)
