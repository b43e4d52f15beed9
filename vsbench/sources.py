"""A protocol together with the files that it is to be run on."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from vsbench.files import stamp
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

    def stamps(self) -> tuple[object, ...]:
        """Changes whenever one of the files does."""
        return tuple(map(stamp, self.files))


def open_protocol(protocol: Location, splits: Location | None) -> Protocol:
    loaded, path = load_protocol(protocol), as_path(splits)
    return loaded.with_splits(path) if path else loaded


def open_source(protocol: Location, data: Location | None, splits: Location | None = None) -> Source:
    return Source.find(open_protocol(protocol, splits), data)
