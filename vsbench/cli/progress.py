"""Shows progress on standard error: live bars on a terminal, and plain lines elsewhere."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, Progress, TaskID, TextColumn
from rich.table import Column

from vsbench.cli.display import console
from vsbench.jobs.watching import Lines, Watcher


class Bars(Lines):
    def __init__(self, progress: Progress) -> None:
        super().__init__()
        self.progress = progress
        self.bars: dict[str, TaskID] = {}

    def say(self, message: str) -> None:
        self.progress.console.print(message, soft_wrap=True)

    def show(self, job: str, line: str, epoch: int, epochs: int | None) -> None:
        if job not in self.bars:
            self.bars[job] = self.progress.add_task(line, total=epochs)
        self.progress.update(self.bars[job], description=line, completed=epoch, total=epochs)

    def finish(self, job: str) -> None:
        with self.lock:
            if job in self.bars:
                self.progress.remove_task(self.bars.pop(job))
            super().finish(job)


@contextmanager
def display() -> Iterator[Watcher]:
    if not (terminal := console(stderr=True)).is_terminal:
        yield Lines()
        return
    text = TextColumn("{task.description}", markup=False, table_column=Column(overflow="fold", ratio=1))
    with Progress(BarColumn(12), text, console=terminal, transient=True, expand=True) as progress:
        yield Bars(progress)
