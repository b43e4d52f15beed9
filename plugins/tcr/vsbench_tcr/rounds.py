"""TCR from end to end: train a generator, refine the data with it, and train on."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields
from functools import partial
from typing import Any

from vsbench import Checkpoint, Context, Weights
from vsbench.io.errors import warn
from vsbench_tcr.bert import Architecture, starting_point
from vsbench_tcr.config import GeneratorConfig, TcrConfig
from vsbench_tcr.decoding import Generated, write
from vsbench_tcr.encoding import Sample
from vsbench_tcr.item import Talk
from vsbench_tcr.refinement import refine_training, with_key_sentences
from vsbench_tcr.training import train_round


class Titler:
    """One round's generator. The round before it finds the key sentences that it is given."""

    def __init__(
        self,
        architecture: Architecture,
        weights: Weights,
        earlier: "Titler | None",
        config: TcrConfig,
        context: Context,
    ) -> None:
        self.architecture, self.weights, self.earlier = architecture, weights, earlier
        self.config, self.context = config, context
        self.model = architecture.frozen(weights, context)
        self.number: int = earlier.number + 1 if earlier else 0
        self._last: tuple[list[Talk], list[Sample], list[Generated]] = [], [], []

    def write(self, samples: Sequence[Sample]) -> list[Generated]:
        return write(
            self.model, samples, lambda done, total: self.context.progress("titles", done, total, {})
        )

    def read(self, talks: list[Talk]) -> tuple[list[Sample], list[Generated]]:
        """The talks' samples and titles. The last answer is kept, since the next round asks for it again."""
        if talks != self._last[0]:
            codec = self.architecture.codec
            samples = self.earlier.refine(talks) if self.earlier else [codec.sample(talk) for talk in talks]
            self._last = talks, samples, self.write(samples)
        return self._last[1:]

    def refine(self, talks: list[Talk]) -> list[Sample]:
        pairs = zip(*self.read(talks), strict=True)
        return [with_key_sentences(*pair, self.architecture.codec, self.config) for pair in pairs]

    def predict(self, talks: list[Talk]) -> list[dict[str, Any]]:
        predictions = []
        for sample, new in zip(*self.read(talks), strict=True):
            cover = int(sample.frame_numbers[new.frames[0]]) if len(new.frames) else None
            predictions.append({"title": new.title, "cover": cover})
        return predictions

    def arrays(self) -> Weights:
        before = self.earlier.arrays() if self.earlier else self.architecture.arrays()
        return {**before, **{f"{self.number}/{name}": array for name, array in self.weights.items()}}

    def checkpoint(self, **stats: float) -> Checkpoint:
        return Checkpoint(self.predict, stats, self.arrays, batched=True)


def fit(train: Sequence[Talk], config: TcrConfig, context: Context) -> Iterator[Checkpoint]:
    architecture, weights = starting_point(train, config)
    yield Titler(architecture, weights, None, config, context).checkpoint()

    samples = [architecture.codec.sample(talk) for talk in train]
    validation = [architecture.codec.sample(talk) for talk in context.validation]
    shared = {field.name: getattr(config, field.name) for field in fields(GeneratorConfig)}
    titler = None
    for number in range(config.rounds + 1):
        if titler:
            samples = refine_training(samples, titler.write(samples), config)
            if not samples:
                warn(f"No sample passed threshold={config.threshold}, so refinement stops.")
                yield titler.checkpoint(samples=0)
                return
            validation = titler.refine(list(context.validation))
        stage = f"round {number}"
        work = partial(train_round, architecture.build(weights), samples, validation, stage, context)
        weights = context.cached(stage, asdict(config) | {"rounds": number} if number else shared, work)
        titler = Titler(architecture, weights, titler, config, context)
        yield titler.checkpoint(samples=len(samples))


def load(weights: Weights, config: TcrConfig, context: Context) -> Checkpoint:
    architecture, titler = Architecture.of(weights, config), None
    for prefix in (f"{number}/" for number in range(config.rounds + 1)):
        if own := {
            name.removeprefix(prefix): array for name, array in weights.items() if name.startswith(prefix)
        }:
            titler = Titler(architecture, own, titler, config, context)
    assert titler
    return titler.checkpoint()
