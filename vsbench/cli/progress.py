"""Shows progress on standard error: live bars on a terminal, and plain lines elsewhere."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from rich.progress import BarColumn, Progress, TaskID, TextColumn
from rich.table import Column

from vsbench.cli.display import console
from vsbench.jobs.launch import Watcher

SECONDS_BETWEEN_LINES = 20
ALL = "all jobs"


@dataclass
class _Stage:
    name: str
    bar: TaskID
    began: float
    first: int
    printed: float = -SECONDS_BETWEEN_LINES


class Display(Watcher):
    def __init__(self) -> None:
        self.console = console(stderr=True)
        text = TextColumn("{task.description}", markup=False, table_column=Column(overflow="fold"))
        self.bars = Progress(
            BarColumn(12), text, console=self.console, transient=True, disable=not self.console.is_terminal
        )
        self.stages: dict[str, _Stage] = {}
        self.done = self.missing = 0
        self.lock = threading.RLock()

    def say(self, message: str) -> None:
        self.console.print(message, soft_wrap=True)

    def begin(self, missing: int, stored: int) -> None:
        self.say(f"{missing} jobs to run, {stored} already stored.")
        self.missing = missing
        if missing:
            self.step(ALL, "", 0, missing, {})

    def step(self, job: str, stage: str, epoch: int, epochs: int | None, values: Mapping[str, float]) -> None:
        now = time.monotonic()
        with self.lock:
            known = self.stages.get(job)
            if not known or known.name != stage or epoch < known.first:
                bar = known.bar if known else self.bars.add_task("")
                known = self.stages[job] = _Stage(stage, bar, now, epoch)
            parts = [f"{stage} {epoch}{f'/{epochs}' if epochs else ''}".strip()]
            parts += [f"{name} {value:.4f}" for name, value in values.items()]
            if epochs and known.first < epoch < epochs:
                left = (now - known.began) / (epoch - known.first) * (epochs - epoch)
                parts.append(f"{timedelta(seconds=round(left))} left")
            line = f"{job}: {', '.join(parts)}"
            self.bars.update(known.bar, description=line, completed=epoch, total=epochs)
            due = epoch == epochs or now - known.printed >= SECONDS_BETWEEN_LINES
            if self.bars.disable and epoch and due:
                known.printed = now
                self.say(line)

    def finish(self, job: str) -> None:
        with self.lock:
            if job in self.stages:
                self.bars.remove_task(self.stages.pop(job).bar)
            self.done += 1
            self.step(ALL, "", self.done, self.missing, {})

    def of(self, job: str) -> Callable[[str, int, int | None, Mapping[str, float]], None]:
        return lambda *step: self.step(job, *step)


@contextmanager
def display() -> Iterator[Display]:
    shown = Display()
    if shown.bars.disable:
        yield shown
    else:
        with shown.bars:
            yield shown
