"""Submission to a real SLURM cluster, whose partition VSBENCH_TEST_PARTITION names."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

import vsbench
from vsbench.jobs.slurm import in_queue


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
    command = ["run", "mine", "--protocol", own, "--slurm", "time=5", "--slurm"]
    assert "SLURM refused" in refused(*command, "partition=no-such-partition")
    command.append(f"partition={os.environ.get('VSBENCH_TEST_PARTITION', 'main')}")

    assert "0 done, 0 queued, 0 failed, 4 submitted" in cli(*command)[1]
    assert "0 done, 4 queued, 0 failed, 0 submitted" in cli(*command)[1]
    assert len({path.read_text().split("_")[0] for path in Path("runs/slurm").glob("*.ticket")}) == 1
    Path("go").touch()
    drain()
    Path("mended").touch()
    assert "2 done, 0 queued, 2 failed, 2 submitted" in cli(*command, status=1)[1]
    drain()
    assert "4 done, 0 queued, 0 failed, 0 submitted" in cli(*command)[1]
    assert vsbench.compare("mine").f_score[0] == vsbench.run("mine", own, runs="local").f_score[0]
