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
from typing import Any

from vsbench.core.registry import registry
from vsbench.jobs.monitor import Monitor
from vsbench.jobs.store import Job, Request, Store, distinct_jobs
from vsbench.jobs.worker import JobSpec


def missing_jobs(store: Store, requests: Sequence[Request], monitor: Monitor) -> list[tuple[Request, Job]]:
    missing = []
    for request, job in distinct_jobs(requests).values():
        if not store.has(job):
            missing.append((request, job))
            if store.job_path(job).exists():
                monitor.say(f"{store.job_path(job)} is truncated or damaged, so that job will run again.")
    return missing


class _WorkerProcess:
    """One worker. Its process is replaced after a failed job, because a CUDA error would break later jobs."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.environment = {**os.environ, **environment}
        self.process: subprocess.Popen[str] | None = None
        self.module = ""

    def run(self, spec: JobSpec, monitor: Monitor) -> str | None:
        """Run one job. Returns what went wrong, or None if it succeeded."""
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
        brief = spec.model_copy(update={"request": spec.request.model_copy(update={"jobs": []})})
        with suppress(BrokenPipeError):
            print(json.dumps(brief.model_dump(mode="json")), file=self.process.stdin, flush=True)
        for event in map(json.loads, self.process.stdout):
            if "step" in event:
                monitor.step(spec.request.describe(spec.job), *event["step"])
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


def _run_all(specs: Sequence[JobSpec], environments: Sequence[Mapping[str, str]], monitor: Monitor) -> None:
    waiting, stopping = deque(specs), threading.Event()
    workers = [_WorkerProcess(environment) for environment in environments[: len(specs)]]

    def drain(worker: _WorkerProcess) -> None:
        with suppress(IndexError):
            while spec := waiting.popleft():
                store, name = Store(spec.runs), spec.request.describe(spec.job)
                if not store.has(spec.job):  # another run on this folder may have done it since
                    monitor.start(name)
                    error = worker.run(spec, monitor)
                    if error and not stopping.is_set():
                        monitor.fail(f"{name} failed: {error}\nIts log is {store.log_path(spec.job)}")
                if not stopping.is_set():
                    monitor.finish(name)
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
    store: Store, requests: Sequence[Request], workers: list[dict[str, str]], device: str, monitor: Monitor
) -> None:
    """Run the jobs that the store lacks, with one process for each environment in `workers`."""
    missing = missing_jobs(store, requests, monitor)
    shared: dict[str, Any] = {"runs": store.root, "device": device, "command": sys.argv}
    specs = [
        JobSpec(request=request, job=job, module=registry().entry("method", request.method).module, **shared)
        for request, job in missing
    ]
    with monitor.showing():
        monitor.begin(len(missing), len(distinct_jobs(requests)) - len(missing))
        _run_all(specs, workers, monitor)
