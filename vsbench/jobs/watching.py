"""Reports how a run is going, as plain lines on standard error."""

import sys
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from vsbench.context import Progress

SECONDS_BETWEEN_LINES = 20
ALL = "all jobs"


class Watcher:
    """This one passes on notices, and is otherwise silent."""

    def say(self, message: str) -> None:
        print(message, file=sys.stderr, flush=True)

    def begin(self, missing: int, stored: int) -> None:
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


class Lines(Watcher):
    """Gives each job's stage, epoch, values and time left."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._stages: dict[str, _Stage] = {}
        self._printed: dict[str, float] = {}
        self._done = self._missing = 0

    def begin(self, missing: int, stored: int) -> None:
        self.say(f"{missing} job{'s' * (missing != 1)} to run, {stored} already stored.")
        self._missing = missing
        if missing:
            self.step(ALL, "", 0, missing, {})

    def step(self, job: str, stage: str, epoch: int, epochs: int | None, values: Mapping[str, float]) -> None:
        now = time.monotonic()
        with self.lock:
            known = self._stages.get(job)
            if not known or known.name != stage or epoch < known.first:
                known = self._stages[job] = _Stage(stage, now, epoch)
            parts = [f"{stage} {epoch}{f'/{epochs}' if epochs else ''}".strip()]
            parts += [f"{name} {value:.4g}" for name, value in values.items()]
            if epochs and known.first < epoch < epochs:
                left = (now - known.began) / (epoch - known.first) * (epochs - epoch)
                parts.append(f"{timedelta(seconds=round(left))} left")
            self.show(job, f"{job}: {', '.join(parts)}", epoch, epochs)

    def show(self, job: str, line: str, epoch: int, epochs: int | None) -> None:
        """A line when a stage ends, and now and then before that."""
        now = time.monotonic()
        if epoch == epochs or now - self._printed.setdefault(job, now) >= SECONDS_BETWEEN_LINES:
            self._printed[job] = now
            self.say(line)

    def finish(self, job: str) -> None:
        with self.lock:
            self._done += 1
            self.step(ALL, "", self._done, self._missing, {})
