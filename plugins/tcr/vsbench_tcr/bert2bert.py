"""Bert2Bert, the paper's encoder and decoder baseline. It writes a title, and picks no cover."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

from vsbench import Checkpoint, Context, Weights
from vsbench_tcr.bert import Architecture, starting_point
from vsbench_tcr.config import ModelConfig
from vsbench_tcr.decoding import search
from vsbench_tcr.encoder_decoder import Bert2Bert, DecoderStepper, next_token_loss
from vsbench_tcr.encoding import Sample
from vsbench_tcr.item import Talk
from vsbench_tcr.training import mean_rouge, train_model

BATCH = 8
"""Fewer than tcr decodes at once, because each beam holds its own copy of the source's keys and values."""


def write_titles(model: Bert2Bert, samples: Sequence[Sample], context: Context) -> list[str]:
    found = search(partial(DecoderStepper, model), samples, model.codec, BATCH, context)
    return [title for _, title, _ in sorted(found)]


def checkpoint(architecture: Architecture[Bert2Bert], weights: Weights, context: Context) -> Checkpoint:
    model = architecture.frozen(weights, context)

    def predict(talks: list[Talk]) -> list[dict[str, Any]]:
        titles = write_titles(model, [model.codec.sample(talk) for talk in talks], context)
        return [{"title": title, "cover": None} for title in titles]

    return Checkpoint(predict, weights=lambda: {**architecture.arrays(), **weights}, batched=True)


def fit(train: Sequence[Talk], config: ModelConfig, context: Context) -> Iterator[Checkpoint]:
    architecture, weights = starting_point(Bert2Bert, train, config)
    yield checkpoint(architecture, weights, context)

    samples = [architecture.codec.sample(talk) for talk in train]
    validation = [architecture.codec.sample(talk) for talk in context.validation]

    def validate(model: Bert2Bert) -> float:
        return mean_rouge(validation, write_titles(model, validation, context))

    model, stage = architecture.build(weights), "training"
    work = partial(train_model, model, samples, next_token_loss, validate, stage, config, context)
    yield checkpoint(architecture, context.cached(stage, asdict(config), work), context)


def load(weights: Weights, config: ModelConfig, context: Context) -> Checkpoint:
    return checkpoint(Architecture.of(Bert2Bert, weights, config), weights, context)
