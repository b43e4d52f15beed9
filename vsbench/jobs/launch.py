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

from vsbench.jobs.store import Job, Request, Store
from vsbench.jobs.watching import Watcher
from vsbench.jobs.worker import Order
from vsbench.registry import registry


def missing_jobs(store: Store, requests: Sequence[Request], watcher: Watcher) -> list[tuple[Request, Job]]:
    missing = []
    distinct = {job.id: (request, job) for request in requests for job in request.jobs}
    for request, job in distinct.values():
        if not store.has(job):
            missing.append((request, job))
            if store.job_path(job).exists():
                watcher.say(f"{store.job_path(job)} is truncated or damaged, so that job will run again.")
    return missing


class _Slot:
    """One worker process. After a failed job it gets a new one, because a CUDA error outlasts its job."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.environment = {**os.environ, **environment}
        self.process: subprocess.Popen[str] | None = None
        self.module = ""

    def run(self, order: Order, watcher: Watcher) -> str | None:
        """What went wrong, if anything did."""
        if order.module != self.module:  # all that a worker has loaded must belong to one plugin
            self.close()
        self.module = order.module
        self.process = self.process or subprocess.Popen(
            [sys.executable, "-P", "-u", "-m", "vsbench.jobs.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=self.environment,
            process_group=0,  # Ctrl-C goes to the launcher alone, which then stops the workers
        )
        assert self.process.stdin and self.process.stdout
        brief = order.model_copy(update={"request": order.request.model_copy(update={"jobs": []})})
        with suppress(BrokenPipeError):
            print(json.dumps(brief.model_dump(mode="json")), file=self.process.stdin, flush=True)
        for event in map(json.loads, self.process.stdout):
            if "step" in event:
                watcher.step(order.request.describe(order.job), *event["step"])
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


def _run_all(orders: Sequence[Order], environments: Sequence[Mapping[str, str]], watcher: Watcher) -> int:
    """Run every order, and return how many failed."""
    waiting, stopping = deque(orders), threading.Event()
    workers = [_Slot(environment) for environment in environments[: len(orders)]]

    def drain(slot: _Slot) -> int:
        failed = 0
        with suppress(IndexError):
            while order := waiting.popleft():
                store, name = Store(order.runs), order.request.describe(order.job)
                if not store.has(order.job):  # another run on this folder may have done it since
                    watcher.start(name)
                    error = slot.run(order, watcher)
                    if error and not stopping.is_set():
                        failed += 1
                        watcher.say(f"{name} failed: {error}\nIts log is {store.log_path(order.job)}")
                if not stopping.is_set():
                    watcher.finish(name)
        slot.close()
        return failed

    with ThreadPoolExecutor(max(1, len(workers))) as pool:
        try:
            return sum(pool.map(drain, workers))
        finally:
            stopping.set()
            waiting.clear()
            for process in filter(None, [slot.process for slot in workers]):
                process.kill()


def run_missing(
    store: Store,
    requests: Sequence[Request],
    environments: list[dict[str, str]],
    device: str,
    watcher: Watcher,
) -> int:
    """Run the jobs that the store lacks, and return how many failed."""
    missing = missing_jobs(store, requests, watcher)
    watcher.begin(len(missing), len({job.id for request in requests for job in request.jobs}) - len(missing))
    orders = [
        Order(
            request=r,
            job=job,
            runs=store.root,
            device=device,
            command=sys.argv,
            module=registry().entry("method", r.method).module,
        )
        for r, job in missing
    ]
    return _run_all(orders, environments, watcher)
