"""What a runs folder holds for each row, found without opening a job or needing the data."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from pathlib import Path

from vsbench.api.protocol import Protocol
from vsbench.io.files import Location, as_path, files_in
from vsbench.leaderboard.grouping import stored_groups
from vsbench.leaderboard.groups import told_apart
from vsbench.leaderboard.lookup import stored_rows
from vsbench.planning.versions import CodeVersions
from vsbench.store.folder import Store
from vsbench.store.requests import Request


class Inventory:
    def __init__(self, store: Store, protocols: Sequence[Protocol], data: Location | None) -> None:
        self.store = store
        tables = stored_groups(store, protocols, as_path(data), everything=True)
        self.rows = stored_rows(store, told_apart(tables), CodeVersions(store))

    @cached_property
    def files(self) -> dict[str, dict[str, str]]:
        return self.store.job_files()

    def having(self, folder: str, ids: Iterable[str]) -> set[str]:
        """Those of these jobs that have a file in this folder of the store."""
        return {each for each in ids if folder in self.files[each]}

    def paths(self, ids: Collection[str]) -> list[str]:
        return [path for each in ids for path in self.files[each].values()]

    def size(self, ids: Collection[str]) -> int:
        """The bytes of these jobs' files."""
        return sum(map(_size, self.paths(ids)))


def job_ids(requests: Iterable[Request]) -> set[str]:
    return {job.id for request in requests for job in request.jobs}


def _size(path: str) -> int:
    found = Path(path)
    try:
        return sum(each.stat().st_size for each in (files_in(found) if found.is_dir() else [found]))
    except FileNotFoundError:  # a run that is under way has removed it since
        return 0


def size_text(size: int) -> str:
    power = min((len(str(size)) - 1) // 3, 4)
    return f"{size / 1000**power:.{bool(power):d}f} {('B', 'kB', 'MB', 'GB', 'TB')[power]}"
