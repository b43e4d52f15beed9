"""A dataset's folds and content hashes, without its arrays. That is all that planning needs."""

from dataclasses import dataclass
from functools import cached_property

from vsbench.api.task import Dataset, Stream, Task
from vsbench.core.benchmark import Benchmark, Needs
from vsbench.core.cache import Cache, Cached
from vsbench.core.registry import registered, registry
from vsbench.io.files import digest, file_version
from vsbench.io.links import linked_files
from vsbench.planning.supervision import Supervision, labels_hash
from vsbench.store.folder import Store


class Manifest(Cached):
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
    leaks: dict[int, str]
    """For each fold that trains on a copy of one of its test items, which those are."""
    streams: dict[str, Stream]
    raw_inputs: dict[str, str]
    incomplete: str
    labels_hash: str = ""

    @classmethod
    def of(cls, dataset: Dataset, task: Task) -> "Manifest":
        items, folds = (
            {key: digest(task.fingerprint(item)) for key, item in dataset.items.items()},
            dataset.folds,
        )
        return cls(
            inputs=digest(items),
            outline=digest({key: task.outline(dataset.items[key]) for fold in folds for key in fold.test}),
            features=dataset.features,
            synthetic=dataset.synthetic,
            tests=[fold.test for fold in folds],
            training=[
                digest([[items[key] for key in part] for part in (f.train, f.validation)]) for f in folds
            ],
            testing=[digest([items[key] for key in fold.test]) for fold in folds],
            validation=[len(fold.validation) for fold in folds],
            leaks=_leaks(dataset),
            streams=dict(dataset.streams),
            raw_inputs=dict(dataset.inputs),
            incomplete=dataset.incomplete,
        )


def _leaks(dataset: Dataset) -> dict[int, str]:
    found: dict[int, str] = {}
    for number, fold in enumerate(dataset.folds):
        test, seen = set(fold.test), {*fold.train, *fold.validation}
        for pair in dataset.copies:
            for tested, twin in (pair, pair[::-1]):
                if tested in test and twin in seen:
                    found.setdefault(number, f"Fold {number} tests {tested}, and learns from its copy {twin}")
    return found


@dataclass
class Manifests:
    """One benchmark's manifests, cached in a runs folder. They differ in what else a method gets."""

    store: Store
    benchmark: Benchmark

    @cached_property
    def plain(self) -> Manifest:
        benchmark = self.benchmark
        return self._cache.get(Manifest, None, lambda: Manifest.of(benchmark.load(), benchmark.task))

    def of(self, needs: Needs, validated: bool) -> Manifest:
        """With these streams and raw inputs, and with the training or validation labels."""
        if needs == Needs() and not validated:
            return self.plain
        benchmark = self.benchmark

        def work() -> Manifest:
            dataset = benchmark.load(needs)
            manifest = Manifest.of(dataset, benchmark.task) if needs != Needs() else self.plain
            seen = [Supervision.of(benchmark, fold, needs.supervised, validated) for fold in dataset.folds]
            training = [each.hashed_with(items) for each, items in zip(seen, manifest.training, strict=True)]
            return manifest.model_copy(update={"training": training, "labels_hash": labels_hash(seen)})

        files = {
            name: [path.name, *map(file_version, benchmark.stream_files(path))]
            for name, path in needs.streams.items()
        }
        inputs = {name: path and file_version(path) for name, path in needs.inputs.items()}
        return self._cache.get(Manifest, [files, inputs, needs.trains, needs.supervised, validated], work)

    @cached_property
    def key(self) -> str:
        """A hash of the protocol and the data's files."""
        protocol, files = self.benchmark.protocol, self.benchmark.files
        self.benchmark.stamps()  # raises a UserError that names any file that can't be read
        lists_its_parts = any(path.is_relative_to(files[0]) for path in files[1:])
        listed = files[lists_its_parts:]
        if self.benchmark.task.name != "summary":  # which lists them itself, from a cache
            listed += [linked for path in listed for linked in linked_files(path)]
        # The identity leaves out a path that all of a split's keys share, which can decide the numbering.
        folds = protocol.model_dump(include={"folds"})
        return digest([protocol.identity, folds, files[0].name, *map(file_version, listed)])

    @cached_property
    def plugins(self) -> set[str]:
        """The modules whose code may read this dataset."""
        return {
            each.module
            for each in [registry().entry("task", self.benchmark.task.name), *registered("reader")]
        }

    @cached_property
    def _cache(self) -> Cache:
        return Cache(self.store.cache, self.key, self.plugins, self.benchmark.files)
