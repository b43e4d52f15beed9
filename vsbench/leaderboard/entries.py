"""Decides which stored jobs each row stands for, and which row of a method ranks. It reads no scores."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from vsbench.api.protocol import Protocol
from vsbench.core import settings
from vsbench.core.registry import get_method, is_installed, upgraded
from vsbench.core.selection import GRID_RULE, Candidate, select
from vsbench.io.errors import UserError
from vsbench.io.files import digest, natural_key
from vsbench.jobs.code_hash import content_of
from vsbench.jobs.plan import CodeVersions, departures, protocol_settings, shown_settings
from vsbench.jobs.store import Request, Store


@dataclass
class Entry:
    """A row before it is scored."""

    request: Request
    """A request with all of the row's jobs. They were all made by the same version of the code."""
    finished: bool
    outdated: str
    """Why `run` would train this row again, or "" if it is up to date."""
    notes: list[str] = field(default_factory=list)
    departures: int = 0
    """How many settings differ from those of a plain `run` under the protocol."""
    variant: bool = False
    asked: Sequence[Request] = ()
    """Every request for this row, with any version of the code, oldest first."""

    @property
    def settings(self) -> str:
        return _settings(self.request)

    @property
    def name(self) -> str:
        return f"{self.request.method} {self.settings}".strip()

    @property
    def is_default(self) -> bool:
        return not self.departures

    @property
    def folds(self) -> set[int]:
        return {job.fold for job in self.request.jobs}

    def can_replace(self, other: "Entry") -> bool:
        """A run replaces a finished one only if it is finished and as large. An import always does."""
        as_large = len(self.folds) >= len(other.folds) and len(self.request.jobs) >= len(other.request.jobs)
        return self.request.imported or not other.finished or (self.finished and as_large)


def stored_requests(store: Store) -> tuple[list[Request], list[str]]:
    """Every request, oldest first and upgraded to today's settings, and a message for each problem."""
    requests, problems = store.requests()
    for index, request in enumerate(requests):
        if _is_known(request):
            swept = request.jobs[0].swept
            try:
                method, values = upgraded(request.method, request.settings_with(swept))
            except UserError as problem:
                problems.append(str(problem))
                continue
            if swept is not None:
                values.pop(request.protocol.sweep.setting, None)
            requests[index] = request.model_copy(update={"method": method, "settings": values})
    return requests, list(dict.fromkeys(problems))


def entries(requests: Sequence[Request], protocol: Protocol, versions: CodeVersions) -> list[Entry]:
    """One entry for each row, from the requests of one table, oldest first."""
    rows: dict[tuple[str, str], list[Request]] = defaultdict(list)
    for request in requests:
        if _is_known(request):
            changed = shown_settings(get_method(request.method), request.settings, protocol)
            request = request.model_copy(update={"changed": changed})
        rows[request.method, _settings(request)].append(request)
    found = [_shown(asked, versions) for asked in rows.values()]
    for entry in found:
        request = entry.request
        if _is_known(request):
            differ = departures(get_method(request.method), request.settings, protocol)
        else:
            differ = request.changed.split()
        entry.departures = len(differ) + (request.precision != "auto")

    _mark_variants(found)
    return found


def _mark_variants(found: Sequence[Entry]) -> None:
    """The rows of one method are a sweep of its settings. The row that the grid rule selects ranks."""
    grids = defaultdict(list)
    for entry in sorted(found, key=lambda each: natural_key(each.name)):
        stats = {"finished": entry.finished, "folds": len(entry.folds), "changed_settings": entry.departures}
        grids[entry.request.method].append(Candidate(entry.name, stats))
    selected = {method: select(GRID_RULE, grid)[0].value for method, grid in grids.items()}
    for entry in found:
        entry.variant = entry.name != selected[entry.request.method] and not entry.is_default


def named(name: str, among: Sequence[Entry], protocol: Protocol) -> list[Entry]:
    """The rows that a user means by `name`. A bare name means the default row, or all where there is none."""
    if own := [each for each in among if each.request.method == name]:
        return [each for each in own if each.is_default] or own
    if exact := [each for each in among if each.name == name]:
        return exact
    method, _, typed = name.partition(" ")
    with suppress(UserError, ValueError):  # the same settings, in another order or spelling
        values = dict(pair.split("=", 1) for pair in typed.split())
        known = get_method(method)
        resolved = settings.resolve(known, protocol_settings(known, protocol) | values)
        meant = shown_settings(known, resolved, protocol)
        return [each for each in among if (each.request.method, each.settings) == (method, meant)]
    return []


def _is_known(request: Request) -> bool:
    return not request.imported and is_installed(request.method)


def _settings(request: Request) -> str:
    precision = "" if request.precision == "auto" else f"precision={request.precision}"
    return f"{request.changed} {precision}".strip()


def _outdated(request: Request, versions: CodeVersions) -> str:
    if request.imported:
        return ""
    files = request.files
    if is_installed(request.method):
        if versions.of(request.method)["source"] != request.source:
            return "made by older code"
    elif request.script is None:
        return "its plugin is not installed"
    else:
        files = files | request.script
    edited = [path for path, content in files.items() if content_of(Path(path)) != content]
    return f"made before {edited[0]} changed or moved" if edited else ""


def _shown(asked: Sequence[Request], versions: CodeVersions) -> Entry:
    """Choose which version of the code a row shows. A later version takes over once its run is as large.

    Requests that were made with the same version add their jobs together.
    """

    def stored(request: Request) -> int:
        return sum(versions.store.job_path(job).exists() for job in request.jobs)

    groups: dict[str, list[Request]] = defaultdict(list)
    for request in asked:
        groups[digest([request.source, list(request.files.values())])].append(request)
    candidates = []
    for group in groups.values():
        finished = [request for request in group if stored(request) == len(request.jobs)]
        entry = Entry(_joined(finished or group), bool(finished), _outdated(group[-1], versions))
        candidates.append((entry, _joined(group)))
    candidates.sort(key=lambda pair: (not pair[0].outdated, pair[1].time))

    shown = candidates[0][0]
    for entry, _ in candidates:
        shown = entry if entry.can_replace(shown) else shown
    shown.asked, shown.notes = asked, [shown.outdated] if shown.outdated else []
    if shown.request.script is not None and not (shown.outdated or is_installed(shown.request.method)):
        shown.notes.append("defined in a script or notebook, and only there can all its code be checked")
    newest = candidates[-1][1]
    if (done := stored(newest)) < len(newest.jobs) and shown.finished:
        shown.notes.append(f"another run has finished {done} of its {len(newest.jobs)} jobs")
    elif candidates[-1][0] is not shown:
        shown.notes.append("a newer run is smaller, so it has not replaced this one")
    return shown


def _joined(requests: Sequence[Request]) -> Request:
    jobs = {(job.fold, job.seed, job.swept): job for request in requests for job in request.jobs}
    return requests[-1].model_copy(update={"jobs": list(jobs.values())})
