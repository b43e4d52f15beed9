"""Decides which stored jobs each row stands for, and which row of a method ranks. It reads no scores."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from vsbench.api.protocol import Protocol
from vsbench.core import settings
from vsbench.core.registry import get_method, is_installed, labels_seen, upgraded
from vsbench.core.selection import GRID_RULE, Candidate, select
from vsbench.io.errors import UserError
from vsbench.io.files import natural_key
from vsbench.planning.grids import departures, grid_points, shown_settings
from vsbench.store.folder import Store
from vsbench.store.requests import Request


@dataclass(frozen=True)
class Entry:
    """A row before it is scored."""

    request: Request
    """A request with all of the row's jobs. They were all made by the same version of the code."""
    finished: bool
    outdated: str
    """Why `run` would train this row again, or "" if it is up to date."""
    notes: Sequence[str] = ()
    departures: int = 0
    """How many settings differ from those of a plain `run` under the protocol."""
    variant: bool = False
    asked: Sequence[Request] = ()
    """Every request for this row, with any version of the code, oldest first."""
    streams: str = ""
    """Its streams and raw inputs as its name shows them, such as "streams=text"."""

    @property
    def settings(self) -> str:
        return f"{_settings(self.request)} {self.streams}".strip()

    @property
    def name(self) -> str:
        return f"{self.request.method} {self.settings}".strip()

    @property
    def is_default(self) -> bool:
        return not self.departures

    @property
    def is_plain(self) -> bool:
        """Whether it is the default row with no optional stream, which the method's bare name means."""
        request = self.request
        optional = get_method(request.method).optional_streams if _is_known(request) else ()
        return self.is_default and not request.streams.keys() & set(optional)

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
        if request.format < 3 and (request.protocol.name, request.protocol.version) == ("mrhisum", 1):
            # Stored predictions are scored by today's evaluator, which is that of version 2.
            protocol = request.protocol.model_copy(update={"version": 2, "ranks": True})
            request = requests[index] = request.model_copy(update={"protocol": protocol})
        if _is_known(request):
            swept = request.jobs[0].swept
            try:
                method, values = upgraded(request.method, request.settings_of(request.jobs[0]))
            except UserError as problem:
                problems.append(str(problem))
                continue
            values = {name: value for name, value in values.items() if name not in swept}
            values |= {name: request.settings[name] for name in request.chosen_settings}
            update: dict[str, object] = {
                "method": method,
                "settings": values,
                "labels": labels_seen(method, request.labels),
            }
            if "deterministic" not in request.model_fields_set:  # formats 1 and 2 didn't record it
                update["deterministic"] = get_method(method).deterministic
            requests[index] = request.model_copy(update=update)
    return requests, list(dict.fromkeys(problems))


def entries(
    requests: Sequence[Request], protocol: Protocol, store: Store, outdated: Callable[[Request], str]
) -> list[Entry]:
    """One entry for each row, from the requests of one table, oldest first."""
    rows: dict[object, list[Request]] = defaultdict(list)
    for request in requests:
        if _is_known(request):
            changed = shown_settings(get_method(request.method), request.settings, protocol)
            request = request.model_copy(update={"changed": changed})
        rows[row_key(request)].append(request)
    shown = [_shown(asked, store, outdated) for asked in rows.values()]
    found = [
        replace(
            each, departures=_departures(each.request, protocol), streams=_streams(each.request, requests)
        )
        for each in shown
    ]
    ranking = _ranking(found)
    return [replace(each, variant=each.name not in ranking) for each in found]


def _departures(request: Request, protocol: Protocol) -> int:
    known = _is_known(request)
    differ = (
        departures(get_method(request.method), request.settings, protocol)
        if known
        else request.changed.split()
    )
    return len(differ) + (request.precision != "auto")


def row_key(request: Request) -> object:
    """Equal for the requests of one row."""
    return request.method, _settings(request), *((key, each.checksum) for key, each in request.extras.items())


def _streams(request: Request, beside: Sequence[Request]) -> str:
    """If the method ran with several files for one input, the file's name tells them apart, or its hash."""
    shown = defaultdict(list)
    for (kind, name), own in request.extras.items():
        others = (each.extras.get((kind, name)) for each in beside if each.method == request.method)
        rivals = {Path(each.path).stem for each in others if each and each.checksum != own.checksum}
        stem = Path(own.path).stem
        shown[kind].append(f"{name}:{own.checksum[:6] if stem in rivals else stem}" if rivals else name)
    return " ".join(f"{kind}={','.join(names)}" for kind, names in shown.items())


def _ranking(found: Sequence[Entry]) -> set[str]:
    """A method's rows whose extras have the same names are a grid. The grid rule selects which ranks."""
    grids = defaultdict(list)
    for entry in sorted(found, key=lambda each: natural_key(each.name)):
        grids[entry.request.method, bool(entry.request.chosen_settings), *entry.request.extras].append(entry)
    # A default row that falls behind is unranked already, and isn't called a variant as well.
    defaults = [[each for each in grid if each.is_default] for grid in grids.values()]
    return {_selected(rivals) for rivals in (*grids.values(), *defaults) if rivals}


def _selected(grid: Sequence[Entry]) -> str:
    def stats(entry: Entry) -> dict[str, float]:
        size = {"finished": entry.finished, "folds": len(entry.folds)}
        return size | {"changed_settings": entry.departures, "current": not entry.outdated}

    return str(select(GRID_RULE, [Candidate(each.name, stats(each)) for each in grid])[0].value)


def named(name: str, among: Sequence[Entry], protocol: Protocol) -> list[Entry]:
    """The rows that a user means by `name`. A bare name means the default row, or all where there is none."""
    if own := [each for each in among if each.request.method == name]:
        return [each for each in own if each.is_plain] or own
    if exact := [each for each in among if each.name == name]:
        return exact
    method, _, typed = name.partition(" ")
    with suppress(UserError, ValueError):  # the same settings, in another order or spelling
        values = dict(pair.split("=", 1) for pair in re.split(r"\s+(?=\w+=)", typed.strip()))
        known = get_method(method)
        inputs = set() if "inputs" in settings.names(known) else {*values.pop("inputs", "").split(",")} - {""}
        streams = (
            set() if "streams" in settings.names(known) else {*values.pop("streams", "").split(",")} - {""}
        )
        several = len(settings.grid(known, values)) > 1
        (point,) = grid_points([known], protocol, values, "validation" if several else None)
        meant = shown_settings(known, point.settings, protocol)
        return [
            each
            for each in among
            if (each.request.method, _settings(each.request)) == (method, meant)
            and each.request.streams.keys() == streams | set(known.streams)
            and each.request.raw_inputs.keys() >= inputs
        ]
    return []


def _is_known(request: Request) -> bool:
    return not (request.imported or request.program) and is_installed(request.method)


def _settings(request: Request) -> str:
    precision = "" if request.precision == "auto" else f"precision={request.precision}"
    return f"{request.changed} {precision}".strip()


def _shown(asked: Sequence[Request], store: Store, outdated: Callable[[Request], str]) -> Entry:
    """Choose which version of the code a row shows. A later version takes over once its run is as large.

    Requests that were made with the same version add their jobs together.
    """
    stored = store.count_stored
    groups: dict[object, list[Request]] = defaultdict(list)
    for request in asked:
        groups[request.version].append(request)
    candidates = []
    for group in groups.values():
        finished = [request for request in group if stored(request) == len(request.jobs)]
        entry = Entry(_joined(finished or group), bool(finished), outdated(group[-1]))
        candidates.append((entry, _joined(group)))
    candidates.sort(key=lambda pair: (not pair[0].outdated, pair[1].time))

    shown = candidates[0][0]
    for entry, _ in candidates:
        shown = entry if entry.can_replace(shown) else shown
    notes = [shown.outdated] if shown.outdated else []
    if not shown.request.has_file:
        notes.append("its code is in no file, so `run` always trains it again")
    elif shown.request.script is not None and not (shown.outdated or is_installed(shown.request.method)):
        notes.append("defined in a script, and only there can the values that it holds be checked")
    newest = candidates[-1][1]
    if (done := stored(newest)) < len(newest.jobs) and shown.finished:
        notes.append(f"another run has finished {done} of its {len(newest.jobs)} jobs")
    elif candidates[-1][0] is not shown:
        notes.append("a newer run is smaller, so it has not replaced this one")
    return replace(shown, asked=asked, notes=notes)


def _joined(requests: Sequence[Request]) -> Request:
    jobs = {(job.fold, job.seed, job.choice): job for request in requests for job in request.jobs}
    return requests[-1].model_copy(update={"jobs": list(jobs.values())})
