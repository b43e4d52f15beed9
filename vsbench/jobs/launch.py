"""Runs jobs in local worker processes, with the cores and cards shared out."""

import json
import os
import shutil
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from vsbench.errors import UserError
from vsbench.jobs.store import Job, Request, Store
from vsbench.jobs.watching import Watcher
from vsbench.jobs.worker import Order

MOST_DEFAULT_SLOTS = 8


def missing_jobs(store: Store, requests: Sequence[Request], watcher: Watcher) -> list[tuple[Request, Job]]:
    missing = []
    distinct = {job.id: (request, job) for request in requests for job in request.jobs}
    for request, job in distinct.values():
        if not store.has(job):
            missing.append((request, job))
            if store.job_path(job).exists():
                watcher.say(f"{store.job_path(job)} is truncated or damaged, so that job will run again.")
    return missing


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def slots(jobs: int | None, gpus: Sequence[int], device: str, protocol_jobs: int) -> list[dict[str, str]]:
    """Each worker's environment.

    The thread count can change a result's last bits, so it follows from the machine and the protocol, and
    never from how many jobs happen to be missing.
    """
    if jobs is not None and jobs < 1:
        raise UserError("Ask for at least one job at a time.")
    if gpus and device == "cpu":
        raise UserError("--gpus and --device cpu contradict each other. Drop one.")
    inherited = os.environ.get("CUDA_VISIBLE_DEVICES")
    cards = [str(index) for index in gpus]
    if inherited is not None:
        visible = [card.strip() for card in inherited.split(",") if card.strip()]
        if any(not 0 <= index < len(visible) for index in gpus):
            raise UserError(
                f"--gpus counts from 0 within CUDA_VISIBLE_DEVICES={inherited}, which has {len(visible)}."
            )
        cards = [visible[index] for index in gpus]
    on_gpu = device == "cuda" or (device == "auto" and inherited != "" and shutil.which("nvidia-smi"))
    count = jobs or len(cards) or (1 if on_gpu else min(cores(), protocol_jobs, MOST_DEFAULT_SLOTS))
    threads = {"OMP_NUM_THREADS": os.environ.get("OMP_NUM_THREADS") or str(max(1, cores() // count))}
    return [
        threads | ({"CUDA_VISIBLE_DEVICES": cards[n % len(cards)]} if cards else {}) for n in range(count)
    ]


class _Slot:
    """One worker process, started again if a job kills it."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.environment = {**os.environ, **environment}
        self.process: subprocess.Popen[str] | None = None

    def run(self, order: Order, watcher: Watcher) -> str | None:
        """What went wrong, if anything did."""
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
            if "error" in event:
                return str(event["error"]) if event["error"] is not None else None
            watcher.step(order.request.describe(order.job), *event["step"])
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
        Order(request=r, job=job, runs=store.root, device=device, command=sys.argv) for r, job in missing
    ]
    return _run_all(orders, environments, watcher)
