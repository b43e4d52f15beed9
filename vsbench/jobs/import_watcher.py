"""Watches what a running job loads, to catch the code that reading a plugin's source can't find.

Such code is imported under a computed name, or from a folder that `fit` adds to `sys.path`. The first job
that loads one of these files records its hash in the store. Later plans compare the file with that record.
"""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from vsbench.core.code_hash import Code, content_of, owner_of
from vsbench.io.errors import UserError
from vsbench.jobs.store import Request, Store


def locate(name: str) -> Path:
    """The file behind a recorded name, which is either absolute or relative to a folder of `sys.path`."""
    return next((path for entry in sys.path if (path := Path(entry, name).absolute()).exists()), Path(name))


def changed(path: object) -> UserError:
    return UserError(f"{path} changed after this job was planned. Run the command again.")


class ImportWatcher:
    """Each process that runs jobs has one. A worker runs the jobs of one plugin only."""

    def __init__(self) -> None:
        self.code = Code()
        """The files that this worker has loaded beyond those that the plan knew of."""
        self._roots = [Path(entry).absolute() for entry in sys.path]
        self._packages: set[Path] = set()
        self._started = time.time()
        self._job: tuple[Request, Store] | None = None
        self._inside = threading.local()
        sys.addaudithook(self._hear)

    @contextmanager
    def watching(self, request: Request, store: Store) -> Iterator[None]:
        self._job = request, store
        try:
            yield
        finally:
            self._job = None

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Python calls this whenever it runs a module, loads an extension or opens a file."""
        if event == "exec":
            name = getattr(arguments[0], "co_filename", None)
        elif event == "import":
            name = arguments[1]
        elif event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR):
            name = arguments[0]
        else:
            return
        if self._job and isinstance(name, str | Path) and not vars(self._inside):
            self._inside.busy = True  # checking a file opens it too
            try:
                self._check(Path(name).absolute(), event != "open", *self._job)
            finally:
                del self._inside.busy

    def _check(self, path: Path, is_code: bool, request: Request, store: Store) -> None:
        planned = (request.code | request.files).get(str(path))
        if planned is None and not self._counts(path, is_code, request, store):
            return
        if path.name == "__init__.py":
            self._packages.add(path.parent)
        if planned is None:
            names = [str(path.relative_to(root)) for root in self._roots if path.is_relative_to(root)]
            name = next((each for each in sorted(names, key=len) if locate(each) == path), str(path))
            planned = request.code.get(name) or dict(store.imports(request.plugin)).get(name)
            if planned is None:
                store.record_import(request.plugin, name, planned := content_of(path))
            self.code.add_file(name, path)
        if content_of(path) != planned:
            raise changed(path)

    def _counts(self, path: Path, is_code: bool, request: Request, store: Store) -> bool:
        """Whether the file is an input: a module of the user's, or a data file in one of its packages."""
        if is_code:
            # Libraries such as torch generate modules in a temporary folder, and import them.
            own = owner_of(path) is None and path.is_file()
            return own and not (path.is_relative_to(gettempdir()) and path.stat().st_mtime > self._started)
        return (
            path.suffix not in (".py", ".pyc")
            and not self._packages.isdisjoint(path.parents)
            and not any(path.is_relative_to(other) for other in (str(store.root), *request.files))
            and path.is_file()
            and path.stat().st_mtime < self._started
        )


@cache
def watcher() -> ImportWatcher:
    """This process's watcher. Python can't remove an audit hook, so there is only ever one."""
    return ImportWatcher()
