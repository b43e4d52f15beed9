"""Submission to a real SLURM cluster, whose partition VSBENCH_TEST_PARTITION names."""

import json
import os
import shutil
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest

import vsbench
from vsbench.jobs import slurm
from vsbench.jobs.slurm import in_queue, minutes


def has_cluster():
    return (
        shutil.which("sbatch") and not subprocess.run(["sinfo"], capture_output=True, check=False).returncode
    )


def drain():
    ours, deadline = (
        {path.read_text() for path in Path("runs/slurm").glob("*.ticket")},
        time.monotonic() + 240,
    )
    while ours & in_queue():
        assert time.monotonic() < deadline
        time.sleep(0.5)


@pytest.mark.parametrize(
    ("time", "whole"),
    {
        "90": 90,
        "1:30": 2,
        "1:30:00": 90,
        "2-12": 3600,
        "1-0:30": 1470,
        "1-00:00:01": 1441,
        "unlimited": 0,
    }.items(),
)
def test_every_time_format_of_sbatch_becomes_minutes(time, whole):
    assert minutes(time) == whole


@pytest.mark.parametrize("time", ["", "1.5", "2h", "1:2:3:4", "1-"])
def test_other_times_are_refused(refused, own, time):
    assert "1:30:00" in refused("run", "constant", "--protocol", own, "--slurm", f"time={time}")


def test_jobs_beyond_the_longest_array_go_into_further_ones(cli, own, monkeypatch):
    if not has_cluster():
        pytest.skip("there is no sbatch, or no cluster behind it")
    assert slurm.longest_array() > 3
    monkeypatch.setattr(slurm, "longest_array", lambda: 3)
    partition = f"partition={os.environ.get('VSBENCH_TEST_PARTITION', 'main')}"
    command = ["run", "random", "--protocol", own, "--slurm", "time=5", "--slurm", partition]
    assert "4 submitted" in cli(*command)[1]
    arrays = Counter(path.read_text().split("_")[0] for path in Path("runs/slurm").glob("*.ticket"))
    assert sorted(arrays.values()) == [1, 3]
    drain()
    assert "4 done" in cli(*command)[1]


def test_an_array_is_queued_once_and_failures_are_shown(cli, refused, plugin, own, tmp_path):
    if not has_cluster():
        pytest.skip("there is no sbatch, or no cluster behind it")
    plugin(f"""
        def fit(train, config, context):
            while not os.path.exists("{tmp_path}/go"):
                time.sleep(0.1)
            assert context.seed == 0 or os.path.exists("{tmp_path}/mended")
            yield Checkpoint(lambda video: video.features[:, context.seed])
    """)
    command = ["run", "mine", "--protocol", own, "--slurm", "time=0:05:00", "--slurm"]
    assert "SLURM refused" in refused(*command, "partition=no-such-partition")
    command.append(f"partition={os.environ.get('VSBENCH_TEST_PARTITION', 'main')}")

    assert "0 done, 0 queued, 0 failed, 4 submitted" in cli(*command)[1]
    assert "0 done, 4 queued, 0 failed, 0 submitted" in cli(*command)[1]
    assert len({path.read_text().split("_")[0] for path in Path("runs/slurm").glob("*.ticket")}) == 1
    assert vsbench.status().state.item() == "running"
    Path("go").touch()
    drain()
    assert vsbench.status().state.item() == "failed"
    Path("mended").touch()
    assert "2 done, 0 queued, 2 failed, 2 submitted" in cli(*command, status=1)[1]
    drain()
    assert "4 done, 0 queued, 0 failed, 0 submitted" in cli(*command)[1]
    assert vsbench.compare("mine").f_score[0] == vsbench.run("mine", own, runs="local").f_score[0]


def test_an_outside_program_runs_on_the_cluster(own):
    if not has_cluster():
        pytest.skip("there is no sbatch, or no cluster behind it")
    scores = {key: video.features[:, 0].tolist() for key, video in vsbench.load_dataset(own).items.items()}
    Path("scores.json").write_text(json.dumps(scores))
    options = {"time": "5", "partition": os.environ.get("VSBENCH_TEST_PARTITION", "main")}
    vsbench.run("theirs", own, command="cp scores.json {out}", seeds=1, slurm=options)
    drain()
    assert vsbench.compare("theirs").tau[0] == vsbench.score("scores.json", "direct", own).tau[0]
