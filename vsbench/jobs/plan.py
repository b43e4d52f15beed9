"""Turns methods, settings and a protocol into requests, each with its list of jobs."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from vsbench.api import Dataset, Method, Task
from vsbench.api.protocol import Protocol
from vsbench.core import settings
from vsbench.core.benchmark import Benchmark
from vsbench.core.code_hash import code_of, content_of, share_parses
from vsbench.core.registry import registry
from vsbench.io.errors import UserError, unknown
from vsbench.io.files import digest, file_version
from vsbench.jobs.import_watcher import locate
from vsbench.jobs.live_code import LiveCode
from vsbench.jobs.store import Job, Request, Store, StreamFile
from vsbench.jobs.supervision import Supervision, labels_hash

JOB_VERSION = 1
"""Raise this when a change to the core alters what a job would predict."""


@dataclass
class CodeVersions:
    """Hashes each plugin's code once, as it is on disk now."""

    store: Store
    _known: dict[str, dict[str, Any]] = field(default_factory=dict)

    def of(self, method: str) -> dict[str, Any]:
        """The `source`, `plugin` and `code` of a request for this method."""
        entry = registry().entry("method", method)
        if not (module := entry.module):
            return self._of_object(entry.value)
        if module not in self._known:
            share_parses(self.store.root)
            code = code_of(module)
            share_parses(self.store.root)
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

    def _of_object(self, method: Method) -> dict[str, Any]:
        """The `source` and `script` for a Method that a script or notebook defined."""
        if (key := f"Method {method.name}") not in self._known:
            code = LiveCode(method)
            self._known[key] = {
                "source": digest([JOB_VERSION, code.digest, code_of().digest]),
                "script": {str(path): content_of(path) for path in sorted(code.files)},
            }
        return self._known[key]


@dataclass(frozen=True)
class Manifest:
    """A dataset's folds and content hashes, without its arrays. It is all that planning needs."""

    inputs: str
    """A hash of every item."""
    outline: str
    """A hash of the test items' `Task.outline`."""
    features: str
    synthetic: bool
    tests: list[list[str]]
    training: list[str]
    """For each fold, a hash of what the method trains on."""
    testing: list[str]
    validation: list[int]
    """How many validation items each fold has."""

    @classmethod
    def of(cls, dataset: Dataset, task: Task) -> "Manifest":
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
            [len(fold.validation) for fold in dataset.folds],
        )


def training_key(request: Request, seed: int, fold: int) -> list[Any]:
    """Everything besides the settings that decides how a method trains. Cached stages use this key too."""
    files = list(request.files.values())
    return [request.method, request.source, files, seed, request.precision, request.training[fold]]


def job_id(training: list[Any], resolved: Mapping[str, Any], manifest: Manifest, fold: int) -> str:
    return digest([training, resolved, manifest.testing[fold]])


def swept_setting(method: Method, protocol: Protocol) -> str | None:
    """The setting of this method that the protocol tries several values of, if there is one."""
    sweep = protocol.sweep
    return sweep.setting if not sweep.is_fixed and sweep.setting in settings.names(method) else None


def protocol_settings(method: Method, protocol: Protocol) -> dict[str, Any]:
    """The settings that the protocol gives the method, in place of the method's own defaults."""
    sweep = protocol.sweep
    fixed = {sweep.setting: sweep.values[0]} if sweep.setting in settings.names(method) else {}
    return fixed | protocol.settings.get(method.name, {})


def departures(method: Method, values: Mapping[str, Any], protocol: Protocol) -> list[str]:
    """The settings that differ from what `run` would use without --set. The default row has none."""
    try:
        plain = settings.resolve(method, protocol_settings(method, protocol))
    except UserError:  # a stored protocol may set what today's method no longer takes
        plain = settings.resolve(method, {})
    differ = [name for name in {**plain, **values} if values.get(name, ...) != plain.get(name, ...)]
    return [name for name in differ if name != swept_setting(method, protocol)]


def shown_settings(method: Method, values: Mapping[str, Any], protocol: Protocol) -> str:
    """The settings that a row's name shows, as text. Only the default row can have none to show."""
    if swept := swept_setting(method, protocol):
        values = {**values, swept: getattr(method.config(), swept)}
    return settings.changed(method, values, departures(method, values, protocol))


def grid_points(
    methods: Sequence[Method], protocol: Protocol, values: Mapping[str, Any]
) -> list[tuple[Method, Any]]:
    """Each method with its full settings, once for each point of the grid in `values`.

    A setting applies only to the methods that have it.
    """
    known = {name for method in methods for name in settings.names(method)}
    for name in values.keys() - known:
        raise unknown(f"setting of {', '.join(method.name for method in methods)}:", name, known)
    if (swept := protocol.sweep.setting) in values and not protocol.sweep.is_fixed:
        raise UserError(
            f"{protocol.name} chooses {swept} itself. Drop that setting, or use a fixed-{swept} protocol."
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
    """Makes the requests for one protocol on one dataset. `seeds` and `folds` default to the protocol's."""

    protocol: Protocol
    data: Path
    manifest: Manifest
    seeds: int | None = None
    folds: Sequence[int] | None = None
    precision: str = "auto"
    origin: Mapping[str, str] = field(default_factory=dict)
    streams: Mapping[str, Path] = field(default_factory=dict)

    @cached_property
    def runs(self) -> list[tuple[int, int]]:
        """Each seed and fold that is asked for."""
        folds = self.protocol.chosen_folds(len(self.manifest.tests), self.folds)
        seeds = self.protocol.seeds if self.seeds is None else self.seeds
        if seeds < 1:
            raise UserError("Ask for at least one seed.")
        settings.check_job_count(seeds * len(folds))
        return list(product(range(seeds), folds))

    def plan(
        self, points: Sequence[tuple[Method, Mapping[str, Any]]], versions: CodeVersions
    ) -> list[Request]:
        settings.check_job_count(sum(len(self._sweep(method)) for method, _ in points) * len(self.runs))
        return [self._for_method(*point, versions) for point in points]

    def request(self, **own: Any) -> Request:
        shared = {key: getattr(self.manifest, key) for key in ("inputs", "outline", "features", "synthetic")}
        shared |= {"protocol": self.protocol, "data": str(self.data), "tests": self.manifest.tests}
        shared |= {"training": self.manifest.training, "origin": self.origin}
        return Request(**shared | own, time=time.time())

    def _sweep(self, method: Method) -> Sequence[float | None]:
        return self.protocol.sweep.values if swept_setting(method, self.protocol) else [None]

    def _inputs(self, method: Method) -> tuple[Manifest, dict[str, Any]]:
        """The dataset's hashes with the streams and labels that the method gets, and its request's fields."""
        files = method.streams_from(self.streams)
        for_delta = bool(swept_setting(method, self.protocol)) and self.protocol.sweep.rule == "validation"
        if for_delta and not all(self.manifest.validation):
            raise UserError(
                f"{self.protocol.name} chooses delta on validation videos, and a fold has none. "
                "Add `validation = 0.2` to it, or `val_keys` to its split file."
            )
        validated = for_delta or (method.select.kind == "validation" and any(self.manifest.validation))
        if not (files or validated or method.supervised):
            return self.manifest, {}
        benchmark = Benchmark.find(self.protocol, self.data)
        dataset = benchmark.load(files)
        manifest = Manifest.of(dataset, benchmark.task) if files else self.manifest
        seen = [Supervision.of(benchmark, fold, method.supervised, validated) for fold in dataset.folds]
        training = [each.hashed_with(items) for each, items in zip(seen, manifest.training, strict=True)]
        streams = {
            name: StreamFile(**asdict(dataset.streams[name]), path=str(path), version=file_version(path))
            for name, path in files.items()
        }
        labels = "training" if method.supervised else "validation" if validated else "none"
        fields = {
            "streams": streams,
            "labels": labels,
            "validated": validated,
            "labels_hash": labels_hash(seen),
        }
        return replace(manifest, training=training), fields

    def _for_method(self, method: Method, resolved: Mapping[str, Any], versions: CodeVersions) -> Request:
        swept = swept_setting(method, self.protocol)
        manifest, inputs = self._inputs(method)
        request = self.request(
            **inputs,
            training=manifest.training,
            method=method.name,
            **versions.of(method.name),
            files={str(path): content_of(path) for path in settings.named_files(method, resolved)},
            settings={name: value for name, value in resolved.items() if name != swept},
            changed=shown_settings(method, resolved, self.protocol),
            precision=self.precision,
            rule=method.select,
            deterministic=method.deterministic,
            jobs=[],
        )
        # The swept value varies slowest, so that jobs that run side by side share no cached stage.
        for value, (seed, fold) in product(self._sweep(method), self.runs):
            training = training_key(request, 0 if method.deterministic else seed, fold)
            name = job_id(training, request.settings_with(value), manifest, fold)
            request.jobs.append(Job(id=name, fold=fold, seed=seed, swept=value))
        return request
