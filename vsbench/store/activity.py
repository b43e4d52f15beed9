"""Marks in the runs folder that say which jobs are under way and which have failed, for `vsbench status`."""

import json
import os
import secrets
import socket
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import psutil

from vsbench.io.errors import UserError
from vsbench.io.files import write_atomically
from vsbench.store.folder import Store
from vsbench.store.requests import Job

HEARTBEAT_SECONDS = 10
SILENT_SECONDS = 120


@contextmanager
def under_way(store: Store, jobs: Sequence[Job]) -> Iterator[None]:
    """Claim these jobs during the block. The mark is kept fresh, so that a killed run's mark expires."""
    path, ended = store.root / "running" / f"{secrets.token_hex(8)}.json", threading.Event()

    def keep_fresh() -> None:
        while not ended.wait(HEARTBEAT_SECONDS):
            with suppress(OSError):
                os.utime(path)

    with suppress(UserError, OSError):  # if the folder can't be written, the jobs will say so
        write_atomically(path, json.dumps([socket.gethostname(), os.getpid(), [job.id for job in jobs]]))
        for job in jobs:
            store.failure_path(job).unlink(missing_ok=True)
    threading.Thread(target=keep_fresh, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
        with suppress(OSError):
            path.unlink()


def running(store: Store) -> set[str]:
    """The ids of the jobs that a live `run` has taken on, on any machine that shares the folder."""
    ids: set[str] = set()
    for path in (store.root / "running").glob("[!.]*.json"):
        with suppress(FileNotFoundError, ValueError):
            host, process, jobs = json.loads(path.read_bytes())
            ended = host == socket.gethostname() and not psutil.pid_exists(process)
            if not ended and time.time() - path.stat().st_mtime < SILENT_SECONDS:
                ids.update(jobs)
    return ids


def record_failure(store: Store, jobs: Sequence[Job], error: str) -> None:
    with suppress(UserError):  # the disk may be full
        for job in jobs:
            write_atomically(store.failure_path(job), error)
