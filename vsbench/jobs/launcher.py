"""Runs the trainings that a runs folder lacks, on this machine."""

import re
import threading
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import chain, filterfalse
from pathlib import Path

from vsbench.api.method import Lazy
from vsbench.core.registry import registry
from vsbench.fitting.monitor import Monitor
from vsbench.io.errors import UserError
from vsbench.jobs.inputs import Feeder
from vsbench.jobs.predicting import CannotShare
from vsbench.jobs.programs import hand_out, run_program
from vsbench.jobs.provenance import origin_of, origin_of_program
from vsbench.jobs.runner import run_training
from vsbench.jobs.trainings import Training, missing
from vsbench.jobs.vouching import Assignment, DrewNumbers
from vsbench.processes.child import Failure, Work
from vsbench.processes.worker import Handlers, Worker
from vsbench.store.activity import record_failure, under_way
from vsbench.tracking.owners import home_of

_SIGNS = {rb"import torch": "torch", rb"import torch.*optim": "torch._dynamo"}  # which optimisers import


def run_missing(
    trainings: Sequence[Training],
    environments: Sequence[Mapping[str, str]],
    monitor: Monitor,
    debug: bool = False,
) -> None:
    """Run the jobs that the store lacks, with one worker for each environment.

    With `debug`, and for a Method that is in no plugin, they run one at a time, attached to this process's
    input and output. The first exception then ends the run, and is raised here.
    """
    left = missing(trainings, monitor)
    with monitor.showing():
        monitor.begin(len(left), len(trainings) - len(left))
        if left:
            _launch(left, environments, monitor, debug)


def _launch(
    trainings: Sequence[Training], environments: Sequence[Mapping[str, str]], monitor: Monitor, debug: bool
) -> None:
    methods = {each.request.method for each in trainings if not each.request.program}
    run, libraries = _Run(monitor, debug), _likely_libraries(methods)
    with under_way(trainings[0].options.store, [job for each in trainings for job in each.jobs]):
        with closing(Worker(environments[0], libraries)) as worker:
            for training in filter(run.is_attached, trainings):
                if failure := run.train(worker, training):
                    raise failure.exception()
        if others := list(filterfalse(run.is_attached, trainings)):
            run.train_all(others, [Worker(each, libraries) for each in environments[: len(others)]])


class _Run:
    def __init__(self, monitor: Monitor, debug: bool) -> None:
        self.monitor, self.debug = monitor, debug
        self._feeder, self._stopping = Feeder(), threading.Event()
        self._handing_out = threading.Lock()
        self._proven: set[str] = set()
        """Rows that draw random numbers, and yet have predicted the same with two seeds."""

    def is_attached(self, training: Training) -> bool:
        return self.debug or training.request.script is not None

    def train_all(self, trainings: Sequence[Training], workers: Sequence[Worker]) -> None:
        queues = defaultdict(list)  # trainings that would predict the same videos take turns
        for number, each in enumerate(trainings):
            shared = not each.request.trains and each.options.store.predicted(each.request, each.jobs[0])
            queues[shared or number].append(each)
        waiting = deque(queues.values())

        def drain(worker: Worker) -> None:
            with closing(worker):
                worker.start()
                for training in chain.from_iterable(iter(partial(_next, waiting), None)):
                    if (failure := self.train(worker, training)) and not self._stopping.is_set():
                        log = training.options.store.log_path(training.jobs[0])
                        self.monitor.fail(f"{training.name} failed: {failure.message}\nIts log is {log}")

        with ThreadPoolExecutor(len(workers)) as pool:
            try:
                list(pool.map(drain, workers))
            finally:
                self._stopping.set()
                waiting.clear()
                for worker in workers:
                    worker.kill()

    def train(self, worker: Worker, training: Training) -> Failure | None:
        failure = None
        if rest := training.remaining():  # another run on this folder may have done it since
            self.monitor.start(training.name)
            if rest.request.program:
                failure = self._run_program(worker, rest)
            else:
                failure = self._attempt(worker, rest, training.name)
            if failure and not (self._stopping.is_set() or failure.stopped):
                record_failure(rest.options.store, rest.jobs, failure.message)
        if not self._stopping.is_set():
            self.monitor.finish(training.name)
        return failure

    def _log(self, training: Training) -> Path | None:
        return None if self.is_attached(training) else training.options.store.log_path(training.jobs[0])

    def _run_program(self, worker: Worker, training: Training) -> Failure | None:
        try:
            with self._handing_out:
                handout = hand_out(training, *self._feeder.dataset(training))
        except UserError as error:
            return Failure.of(error)
        if self._stopping.is_set():
            return Failure.of(KeyboardInterrupt())
        log, origin = self._log(training), origin_of_program(training.request, training.options.command)
        work = Work(partial(run_program, training, origin, log), training.name, "cpu", log)
        failure: Failure | None = worker.run(work, None, handout, {})
        return failure

    def _attempt(self, worker: Worker, training: Training, name: str) -> Failure | None:
        request, options = training.request, training.options
        entry = registry().entry("method", request.method)
        try:
            inputs, validation_score = self._feeder.inputs(training)
        except UserError as error:
            return Failure.of(error)
        handlers: Handlers = {"step": self.monitor.of(name), "validate": validation_score}

        def run(assignment: Assignment) -> object:
            if self._stopping.is_set():
                return Failure.of(KeyboardInterrupt())
            work = Work(partial(run_training, assignment), training.name, options.device, self._log(training))
            return worker.run(work, None if entry.module else entry.value, inputs, handlers)

        may_draw = not request.deterministic or request.name in self._proven
        origin = origin_of(entry, request, options.command)
        outcome = run(first := Assignment(training, entry.module, origin, training.jobs[0].seed, may_draw))
        if isinstance(outcome, DrewNumbers):
            outcome = run(replace(first, seed=first.seed + 1, may_draw=True, expected=outcome.predictions))
            self._proven.update([request.name] if outcome is None else ())
        if isinstance(outcome, CannotShare):
            alone = (training.model_copy(update={"jobs": [job]}) for job in training.jobs)
            return next(filter(None, (self._attempt(worker, each, name) for each in alone)), None)
        return outcome if isinstance(outcome, Failure) else None


def _likely_libraries(methods: Iterable[str]) -> dict[str, None]:
    """What the files of these methods' `fit` suggest. If that misses any, the first training shows them."""
    found: dict[str, None] = {}
    for fit in (registry().entry("method", name).value.fit for name in methods):
        module = fit.target.partition(":")[0] if isinstance(fit, Lazy) else getattr(fit, "__module__", "")
        if home := module != "__main__" and home_of(module):
            file = home.joinpath(*module.split(".")[1:])
            with suppress(OSError):
                source = (file / "__init__.py" if file.is_dir() else file.with_suffix(".py")).read_bytes()
                found |= {
                    library: None for sign, library in _SIGNS.items() if re.search(sign, source, re.DOTALL)
                }
    return found


def _next(waiting: deque[list[Training]]) -> list[Training] | None:
    with suppress(IndexError):
        return waiting.popleft()
    return None
