"""Drives a method's `fit`, and follows which checkpoint its rule chooses."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from vsbench.api.context import Context
from vsbench.api.method import VALIDATION_SCORE, Checkpoint, Method, Rule
from vsbench.api.task import Dataset, Task
from vsbench.api.weights import is_state_dict, snapshot
from vsbench.core.models import ModelCard, backbone_name
from vsbench.core.registry import get_task
from vsbench.core.selection import Candidate, checkpoint_rule, select
from vsbench.io.arrays import Weights
from vsbench.io.errors import UserError


def checkpoints(
    method: Method, task: Task, train: Sequence[Any], config: Any, context: Context
) -> Iterator[Checkpoint]:
    """Run the method's `fit`, and yield each checkpoint after reporting it as progress."""
    epoch, epochs, stages = -1, getattr(config, "epochs", None), None
    reported: set[str] = set()
    method.streams_from(getattr(train[0], "streams", {}) if train else dict.fromkeys(method.streams))
    if method.supervised and not (context.labels or task.supervised):
        raise UserError(
            f"{method.name} is supervised, and there are no labels. Train it with `vsbench train`."
        )
    for epoch, checkpoint in enumerate(method.fit(tuple(train) * method.trains, config, context)):
        if epoch and not method.trains:
            raise UserError(
                f"{method.name} is declared with `trains=False`, so it must yield one checkpoint."
            )
        if not isinstance(checkpoint, Checkpoint):
            raise TypeError(f"{method.name} yielded a {type(checkpoint).__name__}, not a Checkpoint")
        if method.select.kind == "validation":  # the rule must never mistake the method's figure for ours
            stats = {f"own_{k}" if k == VALIDATION_SCORE else k: v for k, v in checkpoint.stats.items()}
            checkpoint = replace(checkpoint, stats=stats)
        stages = len(context.curves) if stages is None else stages
        # A method that logs stages between its checkpoints counts its epochs there.
        total = epochs if len(context.curves) == stages else None
        if method.trains:
            context.progress("fit", epoch, total, stats_of(checkpoint))
        reported.update(checkpoint.stats)
        yield checkpoint
    if epoch < 0:
        raise ValueError(f"{method.name} yielded no checkpoint")
    if epoch > 0 and method.select.needs_stat and method.select.stat not in reported:
        raise UserError(
            f"{method.name} chooses its checkpoint by '{method.select.stat}', and never reports it. "
            f"Its checkpoints report {', '.join(sorted(reported)) or 'no statistic'}."
        )


def stats_of(checkpoint: Checkpoint) -> dict[str, float]:
    return {name: float(value) for name, value in checkpoint.stats.items()}


def predict(task: Task, checkpoint: Checkpoint, items: Sequence[Any]) -> list[Any]:
    return [task.accept(item, each) for item, each in zip(items, checkpoint.predict_all(items), strict=True)]


class Kept(NamedTuple):
    number: int
    value: Any


class Chosen:
    """Follows a training, and holds `keep(checkpoint)` for the checkpoint that the rule has chosen so far."""

    def __init__(self, rule: Rule, keep: Callable[[Checkpoint], Any]) -> None:
        self._rule, self._keep, self._best = checkpoint_rule(rule), keep, list[Candidate]()
        self.kept = Kept(0, None)

    def offer(self, number: int, checkpoint: Checkpoint) -> None:
        self._best = select(self._rule, [*self._best, Candidate(number, stats_of(checkpoint))])
        if self._best[0].value == number:
            self.kept = Kept(number, self._keep(checkpoint))


def fit_chosen(
    method: Method, train: Sequence[Any], config: Any, context: Context, keep: Callable[[Checkpoint], Any]
) -> Kept:
    """The checkpoint that the method's rule chooses, and what `keep` made of it."""
    chosen = Chosen(method.select, keep)
    for number, checkpoint in enumerate(checkpoints(method, get_task(method.task), train, config, context)):
        chosen.offer(number, checkpoint)
    return chosen.kept


class SavedWeights(NamedTuple):
    arrays: Weights
    state_dict: bool

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> "SavedWeights | None":
        weights = checkpoint.named_weights()
        return None if weights is None else cls(snapshot(weights), is_state_dict(weights))


def model_of(
    method: Method, settings: Mapping[str, Any], backbone: str, dataset: Dataset, seed: int, kept: Kept
) -> tuple[Weights, ModelCard]:
    """The model of a training that kept SavedWeights."""
    if not kept.value:
        raise UserError(f"{method.name}'s checkpoints give no `weights`, so there is nothing to save.")
    return kept.value.arrays, ModelCard(
        method=method.name,
        settings=dict(settings),
        backbone=backbone_name(backbone),
        dim=dataset.dim,
        streams=dict(dataset.streams),
        inputs=list(dataset.inputs),
        labels="training" if method.supervised else "none",
        seed=seed,
        checkpoint=kept.number,
        state_dict=kept.value.state_dict,
    )
