"""How a run shares out the machine, replaces its workers and estimates the time left."""

import heapq
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vsbench.fitting import monitor
from vsbench.processes import resources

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


def test_each_training_has_a_process_of_its_own_whatever_befell_the_last(processes, cli, own):
    cli("run", "mine", "--protocol", own, "--folds", 0, "--seeds", 4, "--jobs", 1, status=1)
    assert len(set(processes()[0])) == 4


def test_fewer_workers_get_no_more_threads(monkeypatch):
    monkeypatch.setattr(resources, "cores", lambda: 4)
    monkeypatch.delenv("OMP_NUM_THREADS")
    workers = [resources.worker_environments(jobs, (), "cpu", 25)[0] for jobs in (None, 1, 2, 6)]
    assert {each["OMP_NUM_THREADS"] for each in workers} == {"1"}


def test_preloading_a_library_draws_no_number_and_starts_no_thread():
    code = """if True:
        import os, sys
        from vsbench.api.context import seed_globals
        from vsbench.processes.server import preload
        preload([])
        drew = seed_globals(0)
        preload(["torch", "torch._dynamo", "scipy.stats", "scipy.ndimage", "pandas"])
        print("torch._dynamo" in sys.modules, drew(), len(os.listdir("/proc/self/task")))
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["True", "False", "1"]


def test_later_trainings_find_the_libraries_of_the_first_loaded(plugin, own, cli):
    plugin("""
        def fit(train, config, context):
            with open("loaded", "a") as file:
                print("scipy.ndimage" in sys.modules, file=file)
            import scipy.ndimage
            yield Checkpoint(lambda video: video.picks)
    """)
    cli("run", "mine", "--protocol", own, "--jobs", 1)
    assert Path("loaded").read_text().split() == ["False", "True", "True", "True"]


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
