"""Runs jobs in local worker processes."""

import json
import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from vsbench.core.code_hash import share_parses
from vsbench.core.registry import registry
from vsbench.jobs.activity import record_failure, under_way
from vsbench.jobs.in_process import check_loaded_code, run_here
from vsbench.jobs.monitor import Monitor
from vsbench.jobs.trainings import Training, missing
from vsbench.jobs.worker import JobSpec


class _WorkerProcess:
    """One worker. Its process is replaced after a failed job, because a CUDA error would break later jobs."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.environment = {**os.environ, **environment}
        self.process: subprocess.Popen[str] | None = None
        self.module = ""

    def run(self, training: Training, monitor: Monitor) -> str | None:
        """Run one job. Returns what went wrong, or None if it succeeded."""
        spec = JobSpec(training=training, module=registry().entry("method", training.request.method).module)
        if spec.module != self.module:  # all that a worker has loaded must belong to one plugin
            self.close()
        self.module = spec.module
        self.process = self.process or subprocess.Popen(
            [sys.executable, "-P", "-u", "-m", "vsbench.jobs.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=self.environment,
            process_group=0,  # Ctrl-C goes to the launcher alone, which then stops the workers
        )
        assert self.process.stdin and self.process.stdout
        with suppress(BrokenPipeError):
            print(json.dumps(spec.model_dump(mode="json")), file=self.process.stdin, flush=True)
        for event in map(json.loads, self.process.stdout):
            if "step" in event:
                monitor.step(training.name, *event["step"])
            elif event["error"] is None:
                return None
            else:
                self.close()
                return str(event["error"])
        status = self.process.wait()
        self.close()
        return f"its process died with {f'signal {-status}' if status < 0 else f'status {status}'}"

    def close(self) -> None:
        if self.process:
            with suppress(BrokenPipeError), self.process:
                self.process.kill()
        self.process = None


def _run_all(
    trainings: Sequence[Training], environments: Sequence[Mapping[str, str]], monitor: Monitor
) -> None:
    waiting, stopping = deque(trainings), threading.Event()
    workers = [_WorkerProcess(environment) for environment in environments[: len(trainings)]]

    def drain(worker: _WorkerProcess) -> None:
        with suppress(IndexError):
            while training := waiting.popleft():
                if rest := training.remaining():  # another run on this folder may have done it since
                    monitor.start(training.name)
                    error, store = worker.run(rest, monitor), rest.options.store
                    if error and not stopping.is_set():
                        record_failure(store, rest.jobs, error)
                        monitor.fail(
                            f"{rest.name} failed: {error}\nIts log is {store.log_path(rest.jobs[0])}"
                        )
                if not stopping.is_set():
                    monitor.finish(training.name)
        worker.close()

    with ThreadPoolExecutor(max(1, len(workers))) as pool:
        try:
            list(pool.map(drain, workers))
        finally:
            stopping.set()
            waiting.clear()
            for process in filter(None, [worker.process for worker in workers]):
                process.kill()


def run_missing(
    trainings: Sequence[Training], workers: list[dict[str, str]], monitor: Monitor, debug: bool = False
) -> None:
    """Run the jobs that the store lacks, with one process for each environment in `workers`.

    With `debug` they run in this process. So do those of a Method that only this process knows.
    """
    left = missing(trainings, monitor)
    here = [each for each in left if debug or each.request.script is not None]
    for each in here:
        check_loaded_code(each.request)
    with monitor.showing():
        monitor.begin(len(left), len(trainings) - len(left))
        if left:
            with under_way(store := left[0].options.store, [job for each in left for job in each.jobs]):
                share_parses(store.root)
                run_here(here, monitor)
                _run_all(
                    [each for each in left if not debug and each.request.script is None], workers, monitor
                )
