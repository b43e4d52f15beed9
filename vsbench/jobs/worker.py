"""The far end of a launcher's pipes. A worker runs no method itself: it forks once for each training.

So each training starts from a process that has loaded libraries and none of the user's code. Where a process
can't fork, the worker runs one training and ends. The pipes carry pickles, which no file ever holds.
"""

import builtins
import faulthandler
import io
import linecache
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from queue import SimpleQueue
from typing import IO, Any, NamedTuple, NoReturn

from vsbench.api import Array, Method, Video
from vsbench.io.errors import UserError
from vsbench.jobs.inputs import Inputs
from vsbench.jobs.packing import Arrays, unpack
from vsbench.jobs.predicting import CannotShare
from vsbench.jobs.runner import Assignment, DrewNumbers, run_training

PRELOADED = ("torch", "numpy", "scipy", "pandas", "sklearn", "sympy")
"""Libraries that are slow to import, and that start no thread, GPU or random draw when they are."""


def can_fork() -> bool:
    """macOS has `fork`, but its system libraries don't survive it."""
    return sys.platform == "linux" and hasattr(os, "fork")


class Order(NamedTuple):
    assignment: Assignment
    packed: bytes
    """The Method, if it is in no plugin, and the Inputs."""
    arrays: dict[int, Array | None]
    """Their arrays, with None for each that the last order had too."""
    libraries: list[str]
    """Modules that the training is likely to import."""
    attached: bool
    """Whether it prints and reads through the launcher, and not into its log."""
    sources: dict[str, Any]
    """The text of a notebook's cells, for tracebacks and the debugger."""


class Failure(NamedTuple):
    message: str
    traceback: str = ""
    exception: bytes = b""
    kind: str = ""

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        kind, pickled = type(error).__name__, b""
        message = str(error) if isinstance(error, UserError) else f"{kind}: {error}"
        if isinstance(error, SystemExit):
            message = f"its process died with status {error.code or 0}"
        with suppress(Exception):
            pickled = pickle.dumps(error)
        return cls(message, "".join(traceback.format_exception(error)), pickled, kind)

    def is_a(self, *kinds: type[BaseException]) -> bool:
        return any(self.kind == each.__name__ for each in kinds)


class Channel:
    """A training's side of the pipes."""

    def __init__(self, source: IO[bytes], target: IO[bytes]) -> None:
        self.source, self._target, self._lock = source, target, threading.Lock()
        self._answers: SimpleQueue[Any] = SimpleQueue()

    def tell(self, *message: object) -> None:
        with self._lock:
            pickle.dump(message, self._target)
            self._target.flush()

    def ask(self, *message: object) -> Any:
        self.tell(*message)
        return self._answers.get()

    def listen(self) -> None:
        """Pass answers on, and die with the launcher, so that a killed run leaves nothing training."""
        with suppress(EOFError, OSError):
            while True:
                self._answers.put(pickle.load(self.source))
        os._exit(1)


class _Forwarded(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, channel: Channel, name: str, number: int) -> None:
        self._channel, self._name, self._number = channel, name, number

    def write(self, text: str) -> int:
        self._channel.tell("print", self._name, text)
        return len(text)

    def fileno(self) -> int:
        return self._number


def _attach(channel: Channel) -> None:
    """`print`, `input` and so `breakpoint()` reach the launcher's terminal or notebook cell."""

    def read(prompt: object = "") -> str:
        if (line := channel.ask("input", str(prompt))) is None:
            raise EOFError
        return str(line)

    sys.stdout, sys.stderr = _Forwarded(channel, "stdout", 1), _Forwarded(channel, "stderr", 2)
    builtins.input, sys.breakpointhook = read, sys.__breakpointhook__


def _log(assignment: Assignment) -> None:
    def no_debugger(*_: object, **__: object) -> None:
        raise UserError("A worker has no terminal for breakpoint(). Run it again with --debug.")

    path = assignment.training.options.store.log_path(assignment.training.jobs[0])
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    print(assignment.training.name)
    if os.environ.get("PYTHONBREAKPOINT", "") == "":
        sys.breakpointhook = no_debugger


def train_and_exit(
    channel: Channel,
    assignment: Assignment,
    unpack: Callable[[], tuple[Method | None, Inputs]],
    attached: bool,
) -> NoReturn:
    failure, before = None, set(sys.modules)
    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the launcher, which stops its trainings
        threading.Thread(target=channel.listen, daemon=True).start()
        _attach(channel) if attached else _log(assignment)
        run_training(
            assignment,
            unpack,
            lambda *step: channel.tell("step", *step),
            lambda each: channel.ask("validate", each),
        )
    except BaseException as error:
        failure = Failure.of(error)
        with suppress(OSError):  # the disk may be full
            sys.stderr.write("" if attached or failure.is_a(CannotShare, DrewNumbers) else failure.traceback)
    finally:
        try:
            loaded = [name for name in list(sys.modules) if name not in before]
            channel.tell("done", failure, [name for name in loaded if name.partition(".")[0] in PRELOADED])
        finally:
            os._exit(0)


def _unpack(packed: bytes, arrays: Arrays) -> tuple[Method | None, Inputs]:
    method, inputs = unpack(packed, arrays)
    for items in (inputs.train, inputs.validation, *inputs.tests):
        items[:] = [each if isinstance(each, Video) else replace(each) for each in items]  # read-only again
    return method and pickle.loads(method), inputs


def preload(libraries: list[str]) -> None:
    environment = dict(os.environ)
    # Otherwise a module that asks whether there is a GPU would start CUDA, which no fork could then use.
    os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"
    for name in libraries:
        with suppress(Exception):  # then the training imports it, and says what is wrong
            import_module(name)
    if "PYTORCH_NVML_BASED_CUDA_CHECK" not in environment:
        del os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"]


def main() -> None:
    channel = Channel(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable()
    arrays: Arrays = {}
    with suppress(EOFError, BrokenPipeError):
        while order := pickle.load(channel.source):
            # An unpickled array borrows its memory, and a method could never make it writable.
            arrays = {key: arrays[key] if each is None else each.copy() for key, each in order.arrays.items()}
            order.arrays.clear()
            linecache.cache.update(order.sources)
            preload(order.libraries)
            if not (can_fork() and (child := os.fork())):
                train_and_exit(
                    channel, order.assignment, partial(_unpack, order.packed, arrays), order.attached
                )
            if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
                # It may have left half a message in the pipe, so the launcher needs a new worker.
                os._exit(status if status > 0 else 128 - status)
            channel.tell("ended")
    os._exit(0)
