"""A protocol together with the files that it is to be run on."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from vsbench.data.splits import with_splits
from vsbench.errors import blame
from vsbench.protocol import Protocol, load_protocol
from vsbench.registry import get_task
from vsbench.task import Task

Location: TypeAlias = str | Path


def as_path(location: Location | None) -> Path | None:
    return None if location is None else Path(location).expanduser().absolute()


@dataclass(frozen=True)
class Source:
    protocol: Protocol
    task: Task
    files: list[Path]

    @classmethod
    def find(cls, protocol: Protocol, data: Location | None) -> "Source":
        task = get_task(protocol.task)
        return cls(protocol, task, task.files(protocol, as_path(data or protocol.data)))

    @property
    def path(self) -> Path:
        return self.files[0]

    def stamps(self) -> tuple[tuple[str, int, int, int], ...]:
        """Changes whenever one of the files does."""
        with blame("Can't read the data", OSError):
            found = [(str(path), path.stat()) for path in self.files]
        return tuple((name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in found)


def open_protocol(protocol: Location, splits: Location | None) -> Protocol:
    return with_splits(load_protocol(protocol), as_path(splits))


def open_source(protocol: Location, data: Location | None, splits: Location | None = None) -> Source:
    return Source.find(open_protocol(protocol, splits), data)
