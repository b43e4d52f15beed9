"""TCR from end to end: train a generator, refine the data with it, and train on."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields
from functools import cached_property, partial
from typing import Any

from vsbench import Checkpoint, Context, Weights
from vsbench.io.errors import warn
from vsbench_tcr.bert import Architecture, starting_point
from vsbench_tcr.config import GeneratorConfig, TcrConfig
from vsbench_tcr.decoding import Generated, write
from vsbench_tcr.encoding import Sample
from vsbench_tcr.item import Talk
from vsbench_tcr.masking import title_loss
from vsbench_tcr.model import Generator
from vsbench_tcr.refinement import refine_training, with_key_sentences
from vsbench_tcr.training import mean_rouge, train_model


class Titler:
    """One round's generator. The round before it finds the key sentences that it is given."""

    def __init__(
        self,
        architecture: Architecture[Generator],
        weights: Weights,
        earlier: "Titler | None",
        config: TcrConfig,
        context: Context,
    ) -> None:
        self.architecture, self.weights, self.earlier = architecture, weights, earlier
        self.config, self.context = config, context
        self.model = architecture.frozen(weights, context)
        self.number: int = earlier.number + 1 if earlier else 0
        self._kept: list[Sample] | None = None
        self._recent: dict[tuple[Talk, ...], tuple[list[Sample], list[Generated]]] = {}

    def write(self, samples: Sequence[Sample]) -> list[Generated]:
        return write(self.model, samples, self.context, self.config.frame_score)

    def read(self, talks: Sequence[Talk]) -> tuple[list[Sample], list[Generated]]:
        """The talks' samples and titles.

        The last two answers are kept, since the next round asks for the validation and test talks again.
        """
        if (key := tuple(talks)) not in self._recent:
            codec = self.architecture.codec
            samples = self.earlier.refine(talks) if self.earlier else [codec.sample(talk) for talk in talks]
            self._recent = dict([*self._recent.items()][-1:]) | {key: (samples, self.write(samples))}
        return self._recent[key]

    def refine(self, talks: Sequence[Talk]) -> list[Sample]:
        pairs = zip(*self.read(talks), strict=True)
        return [with_key_sentences(*pair, self.architecture.codec, self.config) for pair in pairs]

    @cached_property
    def validation_rouge(self) -> float:
        samples, written = self.read(self.context.validation)
        return mean_rouge(samples, [each.title for each in written])

    def train_next(self, samples: Sequence[Sample]) -> Weights:
        """The next round's weights, given the unrefined training samples. Empty if no sample passes."""
        if not (kept := self._refine_training(samples)):
            return {}
        model, validation = self.architecture.build(self.weights), self.refine(self.context.validation)
        return train_round(model, kept, validation, f"round {self.number + 1}", self.context)

    def _refine_training(self, samples: Sequence[Sample]) -> list[Sample]:
        """Each round refines what the round before it left."""
        if self._kept is None:
            own = self.earlier._refine_training(samples) if self.earlier else samples
            self._kept = refine_training(own, self.write(own), self.config)
        return self._kept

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


def train_round(
    model: Generator, train: Sequence[Sample], validation: Sequence[Sample], stage: str, context: Context
) -> Weights:
    def validate(model: Generator) -> float:
        return mean_rouge(validation, [each.title for each in write(model, validation, context)])

    return train_model(model, train, title_loss, validate, stage, model.config, context)


def fit(train: Sequence[Talk], config: TcrConfig, context: Context) -> Iterator[Checkpoint]:
    architecture, weights = starting_point(Generator, train, config)
    yield Titler(architecture, weights, None, config, context).checkpoint()

    samples = [architecture.codec.sample(talk) for talk in train]
    validation = [architecture.codec.sample(talk) for talk in context.validation]
    shared = {field.name: getattr(config, field.name) for field in fields(GeneratorConfig)}
    work = partial(train_round, architecture.build(weights), samples, validation, "round 0", context)
    titler = Titler(architecture, context.cached("round 0", shared, work), None, config, context)
    yield titler.checkpoint(validation_rouge=titler.validation_rouge)

    for number in range(1, config.rounds + 1):
        # `rounds` and `keep_rounds` say where to stop, and change no round that does train.
        settings = asdict(config) | {"rounds": number, "keep_rounds": None}
        if not (weights := context.cached(f"round {number}", settings, partial(titler.train_next, samples))):
            warn(f"No sample passed threshold={config.threshold}, so refinement stops.")
            return
        refined = Titler(architecture, weights, titler, config, context)
        before, after = titler.validation_rouge, refined.validation_rouge
        if config.keep_rounds == "better" and after <= before:
            warn(f"Round {number} is dropped: its validation ROUGE is {after:.2f}, against {before:.2f}.")
            return
        titler = refined
        yield titler.checkpoint(validation_rouge=after)


def load(weights: Weights, config: TcrConfig, context: Context) -> Checkpoint:
    architecture, titler = Architecture.of(Generator, weights, config), None
    for prefix in (f"{number}/" for number in range(config.rounds + 1)):
        if own := {
            name.removeprefix(prefix): array for name, array in weights.items() if name.startswith(prefix)
        }:
            titler = Titler(architecture, own, titler, config, context)
    assert titler
    return titler.checkpoint()
