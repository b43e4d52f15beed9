"""Submits missing jobs to SLURM as one array, and reports on earlier submissions."""

import getpass
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from vsbench.errors import UserError, blame, require_extra
from vsbench.files import write_whole
from vsbench.jobs.store import Job, Store
from vsbench.jobs.watching import Watcher


def check_options(options: Mapping[str, Any]) -> None:
    if "time" not in options:
        raise UserError("SLURM jobs need a time limit, or they get five minutes. Add --slurm time=MINUTES.")
    require_extra("slurm")
    if not shutil.which("sbatch"):
        raise UserError("There is no sbatch here. Run this on a SLURM login node, or drop --slurm.")


def in_queue() -> set[str]:
    """This user's pending and running jobs. It asks squeue, because many clusters have no working sacct."""
    command = ["squeue", "--noheader", "--array", "--format=%i", f"--user={getpass.getuser()}"]
    with blame("Can't read SLURM's queue, so nothing was submitted", OSError, subprocess.CalledProcessError):
        return set(subprocess.check_output(command, text=True).split())


def submit(
    store: Store, jobs: Sequence[tuple[Job, str, list[str]]], options: Mapping[str, Any], watcher: Watcher
) -> int:
    """Queue each (job, name, command) that is neither stored nor queued. Returns how many had failed."""
    import submitit

    def ticket(job: Job) -> Path:
        return store.root / "slurm" / f"{job.id}.ticket"

    # The queue is read first, so that a job that ends between the two looks counts as queued, not failed.
    queue = in_queue()
    missing = [each for each in jobs if not store.has(each[0])]
    tickets = {job: ticket(job).read_text() for job, _, _ in missing if ticket(job).exists()}
    fresh = [each for each in missing if tickets.get(each[0]) not in queue]
    failed = [(job, name) for job, name, _ in fresh if job in tickets]
    for job, name in failed:
        logs = f"{store.log_path(job)} and {store.root / 'slurm' / tickets[job]}_*"
        watcher.say(f"{name} failed as SLURM job {tickets[job]}, and is submitted again. See {logs}")
    if fresh:
        extra = {name.replace("_", "-"): value for name, value in options.items() if name != "time"}
        executor = submitit.SlurmExecutor(store.root / "slurm")
        executor.update_parameters(job_name="vsbench", time=options["time"], additional_parameters=extra)
        with blame("SLURM refused the jobs", submitit.core.utils.FailedJobError):
            queued = executor.submit_array([submitit.helpers.CommandFunction(each[2]) for each in fresh])
        for (job, _, _), submitted in zip(fresh, queued, strict=True):
            write_whole(ticket(job), submitted.job_id)
    watcher.say(
        f"{len(jobs) - len(missing)} done, {len(missing) - len(fresh)} queued, "
        f"{len(failed)} failed, {len(fresh)} submitted now."
    )
    return len(failed)
