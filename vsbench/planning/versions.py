"""Finds the version of a method that its code would be today, from the records of what its jobs read."""

import secrets
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from vsbench.core.registry import is_installed, registry
from vsbench.io.files import digest, files_in
from vsbench.store.folder import Store
from vsbench.store.requests import Request
from vsbench.tracking.owners import home_of
from vsbench.tracking.reads import Present, content_of, inputs_among

JOB_VERSION = 2
"""Raise this when a change to the core alters what a job would predict."""
OLDER_CODE = "made by older code"


class Scope(NamedTuple):
    """What is known of a method before it runs. Each scope has its own versions."""

    id: str
    has_file: bool = True
    """If not, nothing can show that it is unchanged, so each run makes a new version."""


@dataclass
class CodeVersions:
    """It looks at each file once, so make one for each command."""

    store: Store
    _present: Present = field(default_factory=Present)
    _scopes: dict[str, Scope] = field(default_factory=dict)
    _current: dict[str, list[str]] = field(default_factory=dict)

    def scope(self, method: str) -> Scope:
        if method not in self._scopes:
            entry, state, has_file = registry().entry("method", method), "", True
            if not entry.module:
                from vsbench.core.method_objects import state_of

                state, has_file = state_of(entry.value)
            self._scopes[method] = Scope(digest([JOB_VERSION, method, entry.module, state]), has_file)
        return self._scopes[method]

    def current(self, method: str) -> list[str]:
        """The versions whose jobs would read the same today, or else the name for a new one."""
        if method not in self._current:
            scope = self.scope(method)
            records = {name: each.reads() for name, each in self.store.records(scope.id).items()}
            if not scope.has_file:
                found = [digest(secrets.token_hex())]
            elif not (found := [name for name, own in records.items() if not self._present.changed(own)]):
                # The name must come out the same on a cluster's nodes, and differ where the code does.
                sources = sorted({read.source for own in records.values() for read in inputs_among(own)})
                now = [scope.id, _package(method), [self._present.read(each).content for each in sources]]
                found = [next(name for n in count() if (name := digest([now, n])) not in records)]
            self._current[method] = found
        return self._current[method]

    def outdated(self, request: Request) -> str:
        """Why this request's version is not a current one, or "" if it is."""
        known = is_installed(request.method)
        if not known and request.script is None:
            return "its plugin is not installed"
        if not request.scope or (known and request.scope != self.scope(request.method).id):
            return OLDER_CODE
        reads = self.store.record_of(request).reads()
        if source := self._present.changed(reads):
            return OLDER_CODE if source.name.endswith(".py") else f"made before {source} changed or moved"
        unstarted = not reads and known and request.has_file
        return OLDER_CODE if unstarted and request.source not in self.current(request.method) else ""


def _package(method: str) -> list[str]:
    module = registry().entry("method", method).module
    if not (home := module and home_of(module)):
        return []
    return [
        content_of(each) for each in (files_in(home) if home.is_dir() else [home]) if each.suffix == ".py"
    ]
