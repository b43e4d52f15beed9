"""Submits missing jobs to SLURM as arrays, and reports on earlier submissions."""

import getpass
import math
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from typing import Any

from vsbench.fitting.monitor import Monitor
from vsbench.io.errors import UserError, require_extra, user_errors
from vsbench.io.files import write_atomically
from vsbench.jobs.trainings import Training
from vsbench.store.folder import Store


def minutes(time: str) -> int:
    """Any of sbatch's time limits in whole minutes, which submitit needs. 0 means no limit, as in sbatch."""
    if time.upper() in ("UNLIMITED", "INFINITE", "-1"):
        return 0
    if not (match := re.fullmatch(r"(?:(\d+)-)?(\d+(?::\d+){0,2})", time)):
        raise UserError(f"SLURM has no time limit '{time}'. Write it as 90, 1:30:00 or 2-12:00.")
    days, clock = match[1], [int(part) for part in match[2].split(":")]
    units = (3600, 60, 1) if days or len(clock) == 3 else (60, 1)
    seconds = 86400 * int(days or 0) + sum(count * unit for count, unit in zip(clock, units, strict=False))
    return math.ceil(seconds / 60)


def check_options(options: Mapping[str, Any]) -> None:
    if "time" not in options:
        raise UserError("SLURM jobs need a time limit, or they get five minutes. Add --slurm time=MINUTES.")
    minutes(options["time"])
    require_extra("slurm")
    if not shutil.which("sbatch"):
        raise UserError("There is no sbatch here. Run this on a SLURM login node, or drop --slurm.")


def _ask(*command: str) -> str:
    with user_errors(
        f"{command[0]} failed, so nothing was submitted or checked", OSError, subprocess.CalledProcessError
    ):
        return subprocess.check_output(command, text=True)


def in_queue() -> set[str]:
    """This user's pending and running jobs. It asks squeue, because many clusters have no working sacct."""
    return set(_ask("squeue", "--noheader", "--array", "--format=%i", f"--user={getpass.getuser()}").split())


def longest_array() -> int:
    """Where the cluster allows no arrays this is 1, and submitit submits a single job as a plain one."""
    limits = re.findall(r"(?:MaxArraySize|max_array_tasks) *= *(\d+)", _ask("scontrol", "show", "config"))
    return max(1, min(map(int, limits)))


def submit(
    store: Store, jobs: Sequence[tuple[Training, list[str]]], options: Mapping[str, Any], monitor: Monitor
) -> None:
    """Queue the command of each training that is neither stored nor queued, and report those that failed."""
    import submitit

    def ticket(training: Training) -> str | None:
        path = store.ticket_path(training.jobs[0])
        return path.read_text() if path.exists() else None

    # The queue is read first, so that a job that ends between the two looks counts as queued, not failed.
    queue = in_queue()
    missing = [(rest, command) for training, command in jobs if (rest := training.remaining())]
    fresh = [(training, command) for training, command in missing if ticket(training) not in queue]
    failed = [each for each, _ in fresh if ticket(each) and not store.has(each.jobs[0])]
    for each in failed:
        logs = f"{store.log_path(each.jobs[0])} and {store.root / 'slurm'}/{ticket(each)}_*"
        monitor.fail(f"{each.name} failed as SLURM job {ticket(each)}, and is submitted again. See {logs}")
    if fresh:
        extra = {name.replace("_", "-"): value for name, value in options.items() if name != "time"}
        executor = submitit.SlurmExecutor(store.root / "slurm")
        limit = minutes(options["time"])
        executor.update_parameters(job_name="vsbench", time=limit, additional_parameters=extra)
        size = longest_array()
        for array in (fresh[first : first + size] for first in range(0, len(fresh), size)):
            with user_errors("SLURM refused the jobs", submitit.core.utils.FailedJobError):
                queued = executor.submit_array([submitit.helpers.CommandFunction(each[1]) for each in array])
            for (training, _), submitted in zip(array, queued, strict=True):
                for job in training.jobs:
                    write_atomically(store.ticket_path(job), submitted.job_id)
    monitor.say(
        f"{len(jobs) - len(missing)} done, {len(missing) - len(fresh)} queued, "
        f"{len(failed)} failed, {len(fresh)} submitted now."
    )
