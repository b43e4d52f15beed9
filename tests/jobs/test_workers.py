"""How a run shares out the machine, replaces its workers and estimates the time left."""

import heapq

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vsbench.jobs import monitor, resources

NOTES_ITS_PROCESS = """
    def fit(train, config, context):
        with open("processes", "a") as file:
            print(os.getpid(), os.environ["OMP_NUM_THREADS"], file=file)
        if context.seed == 1:
            raise RuntimeError("CUDA error: device-side assert triggered")
        yield Checkpoint(lambda video: video.features[:, 0])
"""


@pytest.fixture
def processes(plugin, tmp_path):
    """Returns a reader of each job's process and thread count."""
    plugin(NOTES_ITS_PROCESS)
    return lambda: list(zip(*map(str.split, (tmp_path / "processes").read_text().splitlines()), strict=True))


def test_a_lone_job_gets_every_core(processes, cli, own, monkeypatch):
    monkeypatch.setattr(resources, "cores", lambda: 4)
    monkeypatch.delenv("OMP_NUM_THREADS")
    cli("run", "mine", "--protocol", own, "--folds", 0, "--seeds", 1, "--device", "cpu")
    assert processes()[1] == ("4",)


def test_a_worker_is_replaced_after_a_failure_and_only_then(processes, cli, own):
    cli("run", "mine", "--protocol", own, "--folds", 0, "--seeds", 4, "--jobs", 1, status=1)
    first, failed, third, fourth = processes()[0]
    assert first == failed != third == fourth


@given(st.lists(st.integers(0, 15), max_size=3), st.integers(0, 20), st.integers(3, 5))
def test_the_time_left_is_that_of_playing_the_queue_out(running, waiting, workers):
    free = sorted([max(0, 10 - spent) for spent in running] + [0] * (workers - len(running)))
    for _ in range(waiting):
        heapq.heapreplace(free, free[0] + 10)
    assert monitor.seconds_left(10, running, waiting, workers) == max(free)


def test_the_whole_runs_time_left_shows_once_a_job_has_ended(monkeypatch, capsys):
    clock = [0]
    monkeypatch.setattr(monitor.time, "monotonic", lambda: clock[0])
    lines = monitor.TextMonitor()
    lines.begin(25, 0)
    lines.start("first")
    lines.start("second")
    clock[0] = 60
    lines.finish("first")
    assert "all jobs: 1/25, about 0:12:00 left" in capsys.readouterr().err
