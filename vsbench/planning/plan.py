"""Turns methods, settings and a protocol into requests, each with its list of jobs."""

import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from vsbench.api.protocol import Protocol
from vsbench.api.task import NO_FEATURES
from vsbench.core import settings
from vsbench.core.benchmark import Needs
from vsbench.core.protocol_loader import built_in
from vsbench.core.registry import registry
from vsbench.io.errors import UserError
from vsbench.io.files import digest
from vsbench.planning.grids import Point, shown_settings
from vsbench.planning.manifest import Manifest, Manifests
from vsbench.planning.programs import code_of
from vsbench.planning.versions import CodeVersions
from vsbench.store.requests import InputFile, Job, Program, Request, StreamFile
from vsbench.tracking.reads import content_of


def training_key(request: Request, seed: int, fold: int) -> list[Any]:
    """Everything besides the settings that decides how a method trains. Cached stages use this key too."""
    files = list(request.files.values())
    return [request.method, request.source, files, seed, request.precision, request.training[fold]]


def job_id(request: Request, manifest: Manifest, fold: int, seed: int, swept: Mapping[str, Any]) -> str:
    training = training_key(request, 0 if request.deterministic else seed, fold)
    # A program is also told its fold, and its videos' keys.
    told = [fold, request.tests[fold]] if request.program else []
    return digest([training, {**request.settings, **swept}, manifest.testing[fold], *told])


def outdated(request: Request, versions: CodeVersions, manifests: Manifests | None) -> str:
    """Why `run` would train this request's jobs again, or "". It checks each part of their ids in turn."""
    if request.imported:
        return ""
    if why := not request.program and versions.outdated(request):
        return why
    edited = [path for path, content in request.files.items() if content_of(Path(path)) != content]
    if manifests and not edited:
        try:
            now = manifests.of(request.needs, request.validated)
        except UserError as error:
            return f"made before its inputs or labels changed or moved ({str(error).rstrip('.')})"
        streams = request.streams.items()
        edited = [each.path for name, each in streams if now.streams[name].checksum != each.checksum]
        raw = request.raw_inputs.items()
        edited += [each.path or "the queries" for name, each in raw if now.raw_inputs[name] != each.checksum]
        edited += ["the labels that it used"] * (now.labels_hash != request.labels_hash)
    return f"made before {edited[0]} changed or moved" if edited else ""


@dataclass(frozen=True)
class Planner:
    """Makes the requests for one protocol on one dataset. `seeds` and `folds` default to the protocol's."""

    manifests: Manifests
    protocol: Protocol
    seeds: int | None = None
    folds: Sequence[int] | None = None
    precision: str = "auto"
    origin: Mapping[str, str] = field(default_factory=dict)
    given: Needs = field(default_factory=Needs)
    """All the streams and raw inputs on offer. Each method gets those that it declares."""

    @cached_property
    def runs(self) -> list[tuple[int, int]]:
        """Each seed and fold that is asked for."""
        folds = self.protocol.chosen_folds(len(self.manifests.plain.tests), self.folds)
        seeds = self.protocol.seeds if self.seeds is None else self.seeds
        if seeds < 1:
            raise UserError("Ask for at least one seed.")
        settings.check_job_count(seeds * len(folds))
        return list(product(range(seeds), folds))

    def refuse_leaks(self) -> None:
        for _, fold in self.runs:
            if leak := self.manifests.plain.leaks.get(fold):
                raise UserError(
                    f"{self.manifests.benchmark.path} holds a video twice. {leak}.\n"
                    "Delete one of them, or keep both in one part of every fold."
                )

    def plan(self, points: Sequence[Point], versions: CodeVersions) -> list[Request]:
        settings.check_job_count(sum(len(point.sweep) for point in points) * len(self.runs))
        return [self._for_method(point, versions) for point in points]

    def for_program(self, name: str, program: Program) -> Request:
        self.manifests.benchmark.require_summaries("--command collects summarizers' scores")
        self._require_whole_data()
        manifest, files = self.manifests.plain, {str(path): content_of(path) for path in code_of(program)}
        request = self.request(
            method=name, source="", program=program, files=files, training=manifest.training, jobs=[]
        )
        return self._with_jobs(request, digest(program), manifest, [{}])

    def request(self, **own: Any) -> Request:
        manifest = self.manifests.plain
        shared = manifest.model_dump(include={"inputs", "outline", "features", "synthetic", "tests"})
        shared |= {
            "any_features": manifest.features == NO_FEATURES
            or bool(manifest.incomplete and own.get("imported")),
            "protocol": self.protocol,
            "data": str(self.manifests.benchmark.path),
            "origin": self.origin,
        }
        return Request(**shared, **own, time=time.time())

    def _require_whole_data(self) -> None:
        if why := self.manifests.plain.incomplete:
            raise UserError(why)

    def _validates(self, point: Point) -> bool:
        """Whether its jobs score each checkpoint on validation items."""
        method, counts, names = point.method, self.manifests.plain.validation, " and ".join(point.sweep[0])
        if point.validates and not method.trains:
            raise UserError(
                f"{method.name} doesn't train, so it has no validation videos to choose {names} on."
            )
        if point.validates and not all(counts):
            ready = f"{self.protocol.name}-validation"
            other = f"Use the protocol {ready}. In a protocol file, add" if ready in built_in() else "Add"
            raise UserError(
                f"Choosing {names} needs validation videos, and a fold of {self.protocol.name} has none.\n"
                f"{other} `validation = 0.2`, or add `val_keys` to its split file."
            )
        return point.validates or (method.select.kind == "validation" and any(counts))

    def _for_method(self, point: Point, versions: CodeVersions) -> Request:
        method, resolved = point.method, point.settings
        # A reference or a zero-shot method may need no features. If it does, reading them says the same.
        if not (method.reference or (method.inputs and not method.trains)):
            self._require_whole_data()
        streams, inputs = method.streams_from(self.given.streams), method.inputs_from(self.given.inputs)
        validated, scope = self._validates(point), versions.scope(method.name)
        manifest = self.manifests.of(Needs(streams, inputs, method.trains, method.supervised), validated)
        named = (path for each in point.sweep for path in settings.named_files(method, resolved | each))
        script = [getattr(sys.modules["__main__"], "__file__", "")] * scope.has_file
        request = self.request(
            method=method.name,
            source="",
            scope=scope.id,
            has_file=scope.has_file,
            script=None if registry().entry("method", method.name).module else filter(None, script),
            files={str(path): content_of(path) for path in named},
            settings=resolved,
            changed=shown_settings(method, resolved, self.protocol),
            precision=self.precision,
            rule=method.select,
            deterministic=method.deterministic,
            streams={n: StreamFile(**asdict(manifest.streams[n]), path=str(p)) for n, p in streams.items()},
            raw_inputs={n: InputFile(manifest.raw_inputs[n], str(p or "")) for n, p in inputs.items()},
            trains=method.trains,
            labels="training" if method.supervised else "validation" if validated else "none",
            validated=validated,
            labels_hash=manifest.labels_hash,
            training=manifest.training,
            jobs=[],
        )
        options = [
            self._with_jobs(request, source, manifest, point.sweep)
            for source in versions.current(method.name)
        ]
        return max(options, key=versions.store.count_stored) if options[1:] else options[0]

    def _with_jobs(
        self, request: Request, source: str, manifest: Manifest, sweep: Sequence[dict[str, Any]]
    ) -> Request:
        request = request.model_copy(update={"source": source})
        # The swept value varies slowest, so that jobs that run side by side share no cached stage.
        jobs = [
            Job(id=job_id(request, manifest, fold, seed, value), fold=fold, seed=seed, swept=value)
            for value, (seed, fold) in product(sweep, self.runs)
        ]
        return request.model_copy(update={"jobs": jobs})
