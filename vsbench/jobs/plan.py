"""From methods, settings and a protocol to requests and their jobs."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from vsbench import settings
from vsbench.api import Method
from vsbench.errors import UserError, unknown
from vsbench.files import digest
from vsbench.jobs.code import code_of, content_of
from vsbench.jobs.imports import locate
from vsbench.jobs.store import Job, Request, Store
from vsbench.protocol import Protocol
from vsbench.registry import get_task, registry
from vsbench.task import Dataset

JOB_VERSION = 1
"""Raise this when a change to the core alters what a job would predict."""


@dataclass
class Versions:
    """Hashes each plugin's code once, as it is on disk now."""

    store: Store
    _known: dict[str, dict[str, Any]] = field(default_factory=dict)

    def of(self, method: str) -> dict[str, Any]:
        """The `source`, `plugin` and `code` of a request for this method."""
        module = registry().entry("method", method).module
        if module not in self._known:
            code = code_of(module)
            seen = self.store.imports(plugin := code.digest)
            now = {name: content_of(locate(name)) for name, _ in seen}
            # A file counts only once it differs from its record, so that recording it changes no job's id.
            edited = {name: now[name] for name, first in seen if now[name] != first}
            self._known[module] = {
                "source": digest([JOB_VERSION, plugin, edited]),
                "plugin": plugin,
                "code": {str(path): content_of(path) for path in code.files.values()} | now,
            }
        return self._known[module]


@dataclass(frozen=True)
class Manifest:
    """A dataset's content hashes and folds: all that planning needs, with none of its arrays."""

    inputs: str
    outline: str
    features: str
    synthetic: bool
    tests: list[list[str]]
    training: list[str]
    """For each fold, a hash of what the method trains on."""
    testing: list[str]

    @classmethod
    def of(cls, dataset: Dataset, protocol: Protocol) -> "Manifest":
        task = get_task(protocol.task)
        items = {key: digest(task.fingerprint(item)) for key, item in dataset.items.items()}
        return cls(
            digest(items),
            digest({key: task.outline(dataset.items[key]) for fold in dataset.folds for key in fold.test}),
            dataset.features,
            dataset.synthetic,
            [fold.test for fold in dataset.folds],
            [
                digest([[items[key] for key in part] for part in (f.train, f.validation)])
                for f in dataset.folds
            ],
            [digest([items[key] for key in fold.test]) for fold in dataset.folds],
        )


def with_delta(resolved: Mapping[str, Any], delta: float | None) -> dict[str, Any]:
    return dict(resolved) if delta is None else {**resolved, "delta": delta}


def training_key(request: Request, seed: int, manifest: Manifest, fold: int) -> list[Any]:
    """What, besides its settings, decides how a method trains. Cached stages are stored under it too."""
    files = list(request.files.values())
    return [request.method, request.source, files, seed, request.precision, manifest.training[fold]]


def job_id(training: list[Any], resolved: Mapping[str, Any], manifest: Manifest, fold: int) -> str:
    return digest([training, resolved, manifest.testing[fold]])


def protocol_settings(method: Method, protocol: Protocol) -> dict[str, Any]:
    """What the protocol sets, in place of the method's defaults."""
    fixed = {"delta": protocol.delta.values[0]} if "delta" in settings.names(method) else {}
    return fixed | protocol.settings.get(method.name, {})


def departures(method: Method, values: Mapping[str, Any], protocol: Protocol) -> list[str]:
    """The settings that differ from those of a plain `run` under this protocol. The default row has none."""
    try:
        plain = settings.resolve(method, protocol_settings(method, protocol))
    except UserError:  # a stored protocol may set what today's method no longer takes
        plain = settings.resolve(method, {})
    differ = [name for name in {**plain, **values} if values.get(name, ...) != plain.get(name, ...)]
    return [name for name in differ if name != "delta" or protocol.delta.rule == "fixed"]


def label(method: Method, values: Mapping[str, Any], protocol: Protocol) -> str:
    """The settings that a row's name shows. Only the default row's name can be bare."""
    if protocol.delta.rule != "fixed" and "delta" in settings.names(method):
        values = {**values, "delta": method.config().delta}
    return settings.changed(method, values, departures(method, values, protocol))


def assign(
    methods: Sequence[Method], protocol: Protocol, values: Mapping[str, Any]
) -> list[tuple[Method, Any]]:
    """Each method with each resolved point of its grid. A setting goes to the methods that have it."""
    known = {name for method in methods for name in settings.names(method)}
    for name in values.keys() - known:
        raise unknown(f"setting of {', '.join(method.name for method in methods)}:", name, known)
    if "delta" in values and protocol.delta.rule != "fixed":
        raise UserError(
            f"{protocol.name} chooses delta itself. Drop that setting, or use a fixed-delta protocol."
        )
    for name in protocol.settings.keys() - registry().entries["method"].keys():
        if meant := get_close_matches(name, [method.name for method in methods], cutoff=0.75):
            raise unknown(f"method in the settings of {protocol.name}:", name, meant)
    points = []
    for method in methods:
        if method.task != protocol.task:
            raise UserError(
                f"{method.name} is for the {method.task} task, and {protocol.name} for {protocol.task}."
            )
        own, base = settings.names(method), protocol_settings(method, protocol)
        for point in settings.grid({name: value for name, value in values.items() if name in own}):
            points.append((method, settings.resolve(method, base | point)))
    return list({digest([method.name, resolved]): (method, resolved) for method, resolved in points}.values())


@dataclass(frozen=True)
class Planner:
    protocol: Protocol
    data: Path
    manifest: Manifest
    seeds: int | None = None
    folds: Sequence[int] | None = None
    precision: str = "auto"

    @cached_property
    def runs(self) -> list[tuple[int, int]]:
        """Each seed and fold that is asked for."""
        folds = self.protocol.chosen_folds(len(self.manifest.tests), self.folds)
        seeds = self.protocol.seeds if self.seeds is None else self.seeds
        if seeds < 1:
            raise UserError("Ask for at least one seed.")
        settings.check_job_count(seeds * len(folds))
        return list(product(range(seeds), folds))

    def plan(self, points: Sequence[tuple[Method, Mapping[str, Any]]], versions: Versions) -> list[Request]:
        settings.check_job_count(sum(len(self._deltas(each)) for _, each in points) * len(self.runs))
        return [self._for_method(*point, versions) for point in points]

    def request(self, **own: Any) -> Request:
        shared = {
            name: getattr(self.manifest, name) for name in ("inputs", "outline", "features", "synthetic")
        }
        where: dict[str, Any] = {
            "protocol": self.protocol,
            "data": str(self.data),
            "tests": self.manifest.tests,
        }
        return Request(**shared, **where, time=time.time(), **own)

    def _deltas(self, resolved: Mapping[str, Any]) -> Sequence[float | None]:
        return (
            self.protocol.delta.values
            if "delta" in resolved and self.protocol.delta.rule != "fixed"
            else [None]
        )

    def _for_method(self, method: Method, resolved: Mapping[str, Any], versions: Versions) -> Request:
        deltas = self._deltas(resolved)
        request = self.request(
            method=method.name,
            **versions.of(method.name),
            files={str(path): content_of(path) for path in settings.named_files(method, resolved)},
            settings={name: value for name, value in resolved.items() if name != "delta" or None in deltas},
            changed=label(method, resolved, self.protocol),
            precision=self.precision,
            rule=method.select,
            jobs=[],
        )
        # Delta varies slowest, so that jobs that run side by side don't train the same cached stage.
        for delta, (seed, fold) in product(deltas, self.runs):
            training = training_key(request, seed, self.manifest, fold)
            name = job_id(training, with_delta(resolved, delta), self.manifest, fold)
            request.jobs.append(Job(id=name, fold=fold, seed=seed, delta=delta))
        return request
