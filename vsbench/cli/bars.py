"""Shows progress on standard error: live bars on a terminal, and plain lines elsewhere."""

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn
from rich.table import Column

from vsbench.cli.terminal import console
from vsbench.fitting.monitor import Monitor, TextMonitor


class BarMonitor(TextMonitor):
    def __init__(self, terminal: Console) -> None:
        super().__init__()
        text = TextColumn("{task.description}", markup=False, table_column=Column(overflow="fold", ratio=1))
        self.progress = Progress(BarColumn(12), text, console=terminal, transient=True, expand=True)
        self.bars: dict[str, TaskID] = {}

    def showing(self) -> Progress:
        return self.progress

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


def terminal_monitor() -> Monitor:
    terminal = console(stderr=True)
    return BarMonitor(terminal) if terminal.is_terminal else TextMonitor()
