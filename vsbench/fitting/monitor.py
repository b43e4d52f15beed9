"""Reports how a run is going, as plain lines on standard error."""

import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from statistics import fmean

from vsbench.api.context import Progress
from vsbench.io.errors import warn

SECONDS_BETWEEN_LINES = 20
ALL = "all jobs"


class Monitor:
    """Is told how the jobs are going. This base class prints messages and failures, and shows no progress."""

    def __init__(self) -> None:
        self.failures: list[str] = []

    def showing(self) -> AbstractContextManager[object]:
        """Progress is shown inside this block."""
        return nullcontext()

    def fail(self, message: str) -> None:
        self.failures.append(message)
        self.say(message)

    def say(self, message: str) -> None:
        warn(message)

    def begin(self, missing: int, stored: int) -> None:
        pass

    def start(self, job: str) -> None:
        pass

    def step(self, job: str, stage: str, epoch: int, epochs: int | None, values: Mapping[str, float]) -> None:
        pass

    def finish(self, job: str) -> None:
        pass

    def of(self, job: str) -> Progress:
        return partial(self.step, job)


@dataclass(frozen=True)
class _Stage:
    name: str
    began: float
    first: int


def seconds_left(usual: float, running: Sequence[float], waiting: int, workers: int) -> float:
    """The time until the last job ends. Each takes `usual` seconds, and `running` holds the times so far."""
    free = sorted([max(0, usual - spent) for spent in running] + [0] * (workers - len(running)))
    rounds, last = divmod(waiting - 1, workers)
    return free[last] + (rounds + 1) * usual


def _left(seconds: float) -> str:
    return f"{timedelta(seconds=round(seconds))} left"


class TextMonitor(Monitor):
    """Prints each job's stage, epoch and time left, and the whole run's time left once a job has ended."""

    def __init__(self) -> None:
        super().__init__()
        self.lock = threading.RLock()
        self._stages: dict[str, _Stage] = {}
        self._printed: dict[str, float] = {}
        self._running: dict[str, float] = {}
        self._durations: list[float] = []
        self._done = self._missing = self._workers = 0

    def begin(self, missing: int, stored: int) -> None:
        self.say(f"{missing} job{'s' * (missing != 1)} to run, {stored} already stored.")
        self._missing = missing
        if missing:
            self._show_all()

    def start(self, job: str) -> None:
        with self.lock:
            self._running[job] = time.monotonic()
            self._workers = max(self._workers, len(self._running))

    def step(self, job: str, stage: str, epoch: int, epochs: int | None, values: Mapping[str, float]) -> None:
        now = time.monotonic()
        with self.lock:
            known = self._stages.get(job)
            if not known or known.name != stage or epoch < known.first:
                known = self._stages[job] = _Stage(stage, now, epoch)
            parts = [f"{stage} {epoch}{f'/{epochs}' if epochs else ''}".strip()]
            parts += [f"{name} {value:.4g}" for name, value in values.items()]
            if epochs and known.first < epoch < epochs:
                parts.append(_left((now - known.began) / (epoch - known.first) * (epochs - epoch)))
            self.show(job, f"{job}: {', '.join(parts)}", epoch, epochs)
            if self._durations:
                self._show_all()

    def show(self, job: str, line: str, epoch: int, epochs: int | None) -> None:
        """Print a line when a stage ends, and every so often before that."""
        now = time.monotonic()
        if epoch == epochs or now - self._printed.setdefault(job, now) >= SECONDS_BETWEEN_LINES:
            self._printed[job] = now
            self.say(line)

    def finish(self, job: str) -> None:
        with self.lock:
            self._done += 1
            if job in self._running:
                self._durations.append(time.monotonic() - self._running.pop(job))
            self._show_all()

    def _show_all(self) -> None:
        line = f"{ALL}: {self._done}/{self._missing}"
        if self._durations and self._done < self._missing:
            running = [time.monotonic() - began for began in self._running.values()]
            waiting = self._missing - self._done - len(running)
            line += f", about {_left(seconds_left(fmean(self._durations), running, waiting, self._workers))}"
        self.show(ALL, line, self._done, self._missing)
