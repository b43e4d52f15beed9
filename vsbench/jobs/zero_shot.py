"""Predicts for a method that doesn't train: each item once, stored as soon as it is done."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from vsbench.api.context import Context
from vsbench.api.method import Checkpoint
from vsbench.api.task import Task
from vsbench.fitting.checkpoints import predict, stats_of
from vsbench.io.files import digest
from vsbench.store.predicted import Predicted, PredictedItems
from vsbench.store.results import Result


class ItemPredictor:
    def __init__(
        self,
        task: Task,
        checkpoints: Iterator[Checkpoint],
        context: Context,
        vouch: Callable[[Any], dict[str, Any]],
    ) -> None:
        """`vouch` gets each new prediction, and gives its provenance or raises."""
        self._task, self._checkpoints, self._context, self._vouch = task, checkpoints, context, vouch
        self._checkpoint: Checkpoint | None = None

    def results(self, tests: Sequence[Sequence[Any]], stored: PredictedItems) -> list[Result]:
        """One for each test set."""
        hashes = [[digest(self._task.fingerprint(item)) for item in test] for test in tests]
        items = {
            key: item for pair in zip(hashes, tests, strict=True) for key, item in zip(*pair, strict=True)
        }
        found = {key: each for key in items if (each := stored.get(key))}
        for key in [key for key in items if key not in found]:
            self._context.progress("videos", len(found), len(items), {})
            if not (predicted := stored.get(key)):  # another run on this folder may have done it since
                stored.put(key, predicted := self._predict(key, items[key]))
            found[key] = predicted
        self._context.progress("videos", len(items), len(items), {})
        if self._checkpoint:
            next(self._checkpoints, None)  # lets `fit` finish
        return [_result([found[key] for key in keys]) for keys in hashes]

    def _predict(self, key: str, item: Any) -> Predicted:
        # `fit` may load a large model, so it starts only once an item is found to be missing.
        self._checkpoint = self._checkpoint or next(self._checkpoints)
        self._context.reseed(key)  # so that a resumed run draws what an unbroken one would
        (prediction,) = predict(self._task, self._checkpoint, [item])
        return Predicted(prediction, stats_of(self._checkpoint), self._vouch(prediction))


def _result(items: Sequence[Predicted]) -> Result:
    values = (each.prediction for each in items)
    predictions = [each[None] if isinstance(each, np.ndarray) else [each] for each in values]
    return Result(predictions, [items[-1].stats], provenance=items[-1].provenance)
