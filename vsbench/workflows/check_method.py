"""`vsbench check`: train a method briefly on awkward items, and test that it behaves as a plugin must."""

import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from vsbench.api.context import Context
from vsbench.api.method import Checkpoint, Method
from vsbench.api.task import Dataset
from vsbench.api.weights import as_given
from vsbench.core import settings
from vsbench.core.registry import get_task, registry, use_method
from vsbench.fitting.checkpoints import SavedWeights, checkpoints, predict
from vsbench.io.errors import UserError
from vsbench.io.files import digest
from vsbench.processes.single import in_clean_process

_REGISTER = """
import sys
from importlib import import_module
from vsbench.core.registry import offered_by
offered_by(import_module(sys.argv[1]))
sys.exit("torch" in sys.modules)
"""


class CheckFailed(Exception):
    pass


@dataclass
class Suite:
    method: Method
    config: Any
    samples: Dataset

    def fit(self, score_each: bool = True, seed: int = 0) -> tuple[list[str], Checkpoint]:
        """A hash of the test predictions at each checkpoint, or at just the last, and that checkpoint."""
        items, fold = self.samples.items, self.samples.folds[0]
        train = [items[key] for key in fold.train]
        labels = get_task(self.method.task).sample_labels(train) if self.method.supervised else ()
        context = Context(seed, "cpu", validation=[items[key] for key in fold.validation], labels=labels)
        hashes = []
        for checkpoint in checkpoints(self.method, get_task(self.method.task), train, self.config, context):
            if score_each:
                hashes.append(self.predictions(checkpoint))
        return hashes or [self.predictions(checkpoint)], checkpoint

    def predictions(self, checkpoint: Checkpoint) -> str:
        found = []
        for key in self.samples.folds[0].test:
            try:
                found.append(predict(get_task(self.method.task), checkpoint, [self.samples.items[key]]))
            except Exception as error:
                raise CheckFailed(f"on {key}: {type(error).__name__}: {error}") from error
        return digest(found)

    @cached_property
    def first(self) -> tuple[list[str], Checkpoint]:
        return self.fit()

    def no_torch(self) -> None:
        module = registry().entry("method", self.method.name).module
        if module and subprocess.run([sys.executable, "-c", _REGISTER, module], check=False).returncode:
            raise CheckFailed("import torch inside `fit`, or name `fit` with vsbench.lazy")

    def valid(self) -> None:
        _ = self.first

    def with_each(self, change: Callable[[Any], Any]) -> "Suite":
        items = {key: change(item) for key, item in self.samples.items.items()}
        return replace(self, samples=replace(self.samples, items=items))

    def with_streams(self, names: Sequence[str]) -> "Suite":
        return self.with_each(lambda item: get_task(self.method.task).sample_streams(item, names))

    def with_inputs(self, choice: int) -> "Suite":
        """Of inputs such as "captions|frames", it takes the one at this place."""
        names = [each.split("|")[choice] for each in self.method.inputs]
        return self.with_each(lambda item: get_task(self.method.task).sample_inputs(item, names))

    def without_optional_streams(self) -> None:
        self.with_streams(self.method.streams).valid()

    def repeats(self) -> None:
        if self.fit()[0] != self.first[0]:
            raise CheckFailed("two runs with one seed differ; draw every random number from context.seed")

    def ignores_the_seed(self) -> None:
        if any(self.fit(seed=seed)[0] != self.first[0] for seed in (1, 2)):
            raise CheckFailed("another seed gives other predictions; drop `deterministic=True`")

    def undisturbed(self) -> None:
        if self.fit(score_each=False)[0][-1] != self.first[0][-1]:
            raise CheckFailed(
                "the result depends on earlier predictions; predict with no dropout, draws or updates"
            )

    def reloads(self) -> None:
        hashes, last = self.first
        if self.method.load:
            if (weights := SavedWeights.of(last)) is None:
                raise CheckFailed("the method has `load`, and its checkpoints give no `weights`")
            if (
                self.predictions(self.method.load(as_given(*weights), self.config, Context(0, "cpu")))
                != hashes[-1]
            ):
                raise CheckFailed("the loaded model predicts something else")


def check(name: str | Method, values: Mapping[str, Any] | None = None) -> dict[str, str | None]:
    """Maps each check to its fault, or to None if it passed. Checks after a failed training are left out."""
    method = use_method(name)
    brief = {each: 2 for each in settings.names(method) if each.endswith("epochs")}
    values = settings.resolve(method, {**brief, **method.trial, **(values or {})})
    if registry().entry("method", method.name).module:
        return _check(values, method)
    return in_clean_process(partial(_check, values), method, "cpu")  # so that its objects stay untrained


def _check(values: Mapping[str, Any], method: Method, _: object = None) -> dict[str, str | None]:
    config = settings.configure(method, values)
    suite = Suite(method, config, get_task(method.task).samples())
    bare = suite.with_streams([*method.streams, *method.optional_streams])
    suite = bare.with_inputs(0)
    results = {"registering imports no torch": _fault_of(suite.no_torch)}
    for title, test in {
        "predictions are whole and finite on short, long and degenerate items": suite.valid,
        **(
            {"it works without its optional streams": suite.without_optional_streams}
            if method.optional_streams
            else {}
        ),
        **(
            {"it works with its other choice of inputs": bare.with_inputs(-1).valid}
            if any("|" in each for each in method.inputs)
            else {}
        ),
        "a seed repeats": suite.repeats,
        **(
            {"it draws no random number, as it declares": suite.ignores_the_seed}
            if method.deterministic
            else {}
        ),
        "predicting doesn't disturb training": suite.undisturbed,
        "saved weights predict the same": suite.reloads,
    }.items():
        results[title] = _fault_of(test)
        if results[title]:
            break
    return results


def _fault_of(test: Callable[[], None]) -> str | None:
    try:
        test()
    except (CheckFailed, UserError) as fault:
        return str(fault)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return None
