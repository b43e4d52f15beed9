"""trsum-plus: its cues, its distillation, and what it does with a second stream."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vsbench
from surprises import with_surprises
from vsbench import Context
from vsbench.io.arrays import unit_length
from vsbench.summarization.datasets.features import read_videos
from vsbench.summarization.samples import random_video
from vsbench_trsum.plus.config import PlusConfig
from vsbench_trsum.plus.distillation import centred, distil
from vsbench_trsum.plus.teacher import Background, leave_one_out, sample_background
from vsbench_trsum.plus.training import fit, pooled

VIDEOS = [random_video(steps, seed=steps) for steps in (1, 30, 211, 500)]
NO_CUES = {"reconstruction": 0, "contrast": 0, "position": 0, "short_shots": 0, "specificity": 0}


def trained(videos, **settings):
    return list(fit(videos, PlusConfig(**settings), Context()))[-1]


def on_topic(topic, seed=0, topics=8):
    """Steps 10 to 19 show the logo that every video has. The rest show the topic."""
    axes = np.where(np.arange(40) // 10 == 1, topics, topic)
    noise = np.random.default_rng([topic, seed]).normal(0, 0.02, (40, topics + 1))
    return unit_length(np.eye(topics + 1)[axes] + noise)


def test_leave_one_out_by_hand():
    features = np.array([[1.0, 0], [0, 1], [1, 0]])
    end = 1 - np.exp(-2) / np.hypot(np.exp(-1), np.exp(-2))
    assert leave_one_out(features, 1) == pytest.approx([end, 1, end])


def test_what_unrelated_videos_show_is_not_specific_but_what_related_ones_show_is():
    videos = [replace(random_video(40, 9), features=on_topic(topic)) for topic in (0, 0, 1, 2, 3, 4, 5, 6)]
    specificity = Background(sample_background(videos)["features"]).specificity(on_topic(0, seed=1))
    assert specificity[10:20].max() < 0.05
    assert np.delete(specificity, range(10, 20)).min() > 1


def test_frames_that_look_alike_share_their_scores():
    looks = np.eye(2)[[0, 1, 0, 1]]
    assert pooled(np.array([1.0, 5, 3, 9]), [looks], 0.05) == pytest.approx([2, 7, 2, 7])


@given(st.integers(2, 6), st.integers(0, 99))
def test_transfer_is_the_correlation_with_a_target_that_was_left_out(count, seed):
    rng = np.random.default_rng(seed)
    features = [rng.normal(size=(20, 5)) for _ in range(count)]
    targets = [centred(rows[:, 0] + rng.normal(size=20)) for rows in features]
    correlations = []
    for index, rows in enumerate(features):
        others = [target * (other != index) for other, target in enumerate(targets)]
        direction = distil(features.__getitem__, others, 0.2)[0]
        correlations.append(np.corrcoef(rows @ direction, targets[index])[0, 1])
    assert distil(features.__getitem__, targets, 0.2)[1] == pytest.approx(max(np.mean(correlations), 0))


def test_a_summarizer_that_learns_only_noise_gets_next_to_no_say():
    assert trained([random_video(200, seed=seed) for seed in range(12)]).stats["transfer"] < 0.1
    surprising = [with_surprises(seed)[0] for seed in range(12)]
    assert trained(surprising, **NO_CUES | {"reconstruction": 1}).stats["transfer"] > 0.4


def test_it_learns_what_frames_look_like_that_cannot_be_rebuilt():
    video, odd = with_surprises(99)
    config = PlusConfig(**NO_CUES | {"reconstruction": 1}, distilled=1, smoothing=0, pooling=0)
    before, after = fit([with_surprises(seed)[0] for seed in range(12)], config, Context())
    assert np.ptp(before.predict(video)) == 0
    assert after.predict(video)[odd].min() > after.predict(video)[~odd].max()


def test_captions_tell_it_what_pictures_cannot():
    still = replace(random_video(40, 4), features=np.tile(np.eye(4, dtype="f")[0], (40, 1)))
    videos = [replace(still, streams={"text": on_topic(topic)}) for topic in range(8)]
    settings = NO_CUES | {"specificity": 1, "smoothing": 0}
    scores = trained(videos[1:], **settings).predict(videos[0])
    assert scores[10:20].max() < np.delete(scores, range(10, 20)).min()
    assert np.ptp(trained([still] * 7, **settings).predict(videos[0])) == 0


def test_it_is_blind_to_the_backbones_axes_and_width():
    rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((80, 32)))[0].T
    turned = [replace(video, features=(video.features @ rotation).astype("f")) for video in VIDEOS]
    scores = [trained(each[:3]).predict(each[3]) for each in (VIDEOS, turned)]
    assert scores[0] == pytest.approx(scores[1], abs=0.005)


@given(st.lists(st.integers(1, 40), min_size=1, max_size=4), st.integers(1, 40))
def test_any_training_set_gives_scores_from_the_floor_to_one(lengths, steps):
    scores = trained([random_video(each, seed=each) for each in lengths]).predict(random_video(steps))
    assert scores.shape == (steps,)
    assert ((scores >= 0.33) & (scores <= 1)).all()


def test_a_large_training_set_is_thinned_evenly():
    videos = [with_surprises(seed)[0] for seed in range(9)]
    thinned, taken = trained(videos, max_videos=3, specificity=0), trained(videos[::4], specificity=0)
    assert thinned.weights["direction"] == pytest.approx(taken.weights["direction"])


def test_a_model_of_the_first_release_predicts_the_same(pytestconfig):
    fixtures = pytestconfig.rootpath / "tests/fixtures"
    model = vsbench.load_model(fixtures / "format-1-trsum-plus/model.safetensors")
    video = read_videos(fixtures / "format-1/synthetic.h5").videos["video_1"]
    expected = json.loads((fixtures / "format-1-trsum-plus/expected.json").read_text())
    assert model(video) == pytest.approx(expected, abs=1e-6)
