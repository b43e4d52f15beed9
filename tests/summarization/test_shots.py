import numpy as np
import pytest
import ruptures
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.shots import scatter, scenes
from vsbench.summarization import shots
from vsbench.summarization.datasets.features import read_videos
from vsbench.summarization.shots import find_shots


def oracle(features, count):
    ends = ruptures.KernelCPD("linear", min_size=1).fit(features.astype(np.float64)).predict(n_bkps=count - 1)
    return np.array([0, *ends[:-1]])


@given(st.integers(6, 150), st.integers(2, 20), st.integers(0, 99))
def test_the_cost_is_ruptures(steps, count, seed):
    features, count = scenes(steps, 8, seed), min(count, steps // 2)
    starts = find_shots(features, count)
    assert len(set(starts)) == count
    assert scatter(features, starts) == pytest.approx(scatter(features, oracle(features, count)), abs=1e-6)


def test_the_cost_is_ruptures_on_real_videos(real):
    for video in list(read_videos(real / "tvsum/tvsum_resnet18.h5").videos.values())[:3]:
        assert shots.default_count(video.n_frames) == len(video.shots)
        found = [find(video.features, len(video.shots)) for find in (find_shots, oracle)]
        assert scatter(video.features, found[0]) == pytest.approx(scatter(video.features, found[1]), abs=1e-6)


@given(st.integers(2, 60), st.integers(0, 99))
def test_the_penalty_picks_its_own_minimum(steps, seed):
    features = scenes(steps, 8, seed)

    def objective(starts):
        cuts = len(starts) - 1
        return scatter(features, starts) / steps + (cuts and cuts / (2 * steps) * (np.log(steps / cuts) + 1))

    least = min(objective(find_shots(features, count)) for count in range(1, steps + 1))
    assert objective(find_shots(features)) == pytest.approx(least, abs=1e-6)


@pytest.mark.parametrize("count", [2, 17, 40, 41, 150, None])
def test_the_long_path_is_as_good_as_the_exact_one(monkeypatch, count):
    features = scenes(400, 16, 1)
    exact = find_shots(features, count)
    monkeypatch.setattr(shots, "EXACT_STEPS", 10)
    starts = find_shots(features, count)
    assert len(set(starts)) == len(exact)
    assert scatter(features, starts) == pytest.approx(scatter(features, exact), rel=0.005)


@pytest.mark.parametrize("steps", [100, 2000])
def test_a_still_picture_gets_even_shots(steps):
    assert set(np.diff(find_shots(np.ones((steps, 4)) / 2, steps // 10))) == {10}
