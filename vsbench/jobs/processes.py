"""Starts the process for one training, and talks to it until it ends."""

import linecache
import os
import pickle
import subprocess
import sys
import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any

import psutil

from vsbench.api import Method
from vsbench.core.method_objects import copy_of
from vsbench.io.errors import user_errors
from vsbench.jobs.inputs import Inputs
from vsbench.jobs.packing import Arrays, pack
from vsbench.jobs.resources import may_use_gpu
from vsbench.jobs.runner import Assignment
from vsbench.jobs.worker import Channel, Failure, Order, can_fork, preload, train_and_exit

Handlers = Mapping[str, Callable[..., Any]]
"""For each kind of message from a training, what to do with it."""
_START = (
    "import sys; sys.path[:] = sys.argv[1:]; del sys.argv[1:]; from vsbench.jobs.worker import main; main()"
)
_QUESTIONS = ("input", "validate")


class Worker:
    """Runs one training after another, each in a new process."""

    def __init__(self, environment: Mapping[str, str], libraries: dict[str, None], attached: bool) -> None:
        """`libraries` are the modules to preload. Workers share them, and add those that trainings import."""
        self._environment, self._libraries, self._attached = (
            {**os.environ, **environment},
            libraries,
            attached,
        )
        self._server: subprocess.Popen[bytes] | None = None
        self._pid: int | None = None
        self._sent: Arrays = {}

    def run(
        self, assignment: Assignment, method: Method | None, inputs: Inputs, handlers: Handlers
    ) -> Failure | None:
        """`method` is given if it is in no plugin."""
        # No fork can use a GPU that this process has so much as looked at.
        if method and can_fork() and not may_use_gpu(assignment.training.options.device):
            return self._in_a_fork(assignment, method, inputs, handlers)
        with user_errors(
            f"{assignment.training.request.method} uses a value that can't be copied",
            TypeError,
            pickle.PicklingError,
        ):
            packed, arrays = pack([method and copy_of(method), inputs])
        cells = {
            name: text for name, text in list(linecache.cache.items()) if method and text[1:2] == (None,)
        }
        server = self.start()
        assert server.stdin and server.stdout
        new, self._sent = {key: None if key in self._sent else each for key, each in arrays.items()}, arrays
        _send(server.stdin, Order(assignment, packed, new, list(self._libraries), self._attached, cells))
        done, ended = self._converse(server.stdout, server.stdin, handlers)
        status = 0
        if not ended:
            status = server.wait()
            self.close()
        return done[0] if done else _died(128 - status if status > 128 else status)

    def start(self) -> "subprocess.Popen[bytes]":
        if not self._server:
            command = [sys.executable, "-P", "-u", "-c", _START, *map(str, sys.path)]
            self._server = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=self._environment, process_group=0
            )
            self._pid = self._server.pid
        return self._server

    def _in_a_fork(
        self, assignment: Assignment, method: Method, inputs: Inputs, handlers: Handlers
    ) -> Failure | None:
        """A copy of this process holds a script's or notebook's objects exactly as they are now."""
        preload(list(self._libraries))
        (from_child, to_parent), (from_parent, to_child) = os.pipe(), os.pipe()

        def fork() -> int:
            if not (child := os.fork()):
                os.close(from_child)
                os.close(to_child)
                os.environ["VSBENCH_WORKER"] = "1"
                channel = Channel(os.fdopen(from_parent, "rb"), os.fdopen(to_parent, "wb"))
                train_and_exit(channel, assignment, lambda: (method, inputs), attached=True)
            return child

        # OpenMP keeps a pool for each thread. This thread's would be dead in the fork, and torch would hang.
        with (
            warnings.catch_warnings(action="ignore", category=DeprecationWarning),
            ThreadPoolExecutor(1) as fresh,
        ):
            self._pid = child = fresh.submit(fork).result()
        os.close(to_parent)
        os.close(from_parent)
        with os.fdopen(from_child, "rb") as source, os.fdopen(to_child, "wb", buffering=0) as target:
            try:
                done, _ = self._converse(source, target, handlers, until="done")
            finally:
                self.kill()
                status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
                self._pid = self._server.pid if self._server else None
        return done[0] if done else _died(status)

    def _converse(
        self, source: IO[bytes], target: IO[bytes], handlers: Handlers, until: str = "ended"
    ) -> tuple[list[Any], bool]:
        """The training's last word, if it had one, and whether its pipes are still of use."""
        done: list[Any] = []
        while True:
            try:
                kind, *arguments = pickle.load(source)
            except (EOFError, pickle.UnpicklingError):
                return done, False
            if kind == "done":
                done = arguments
                self._libraries.update(dict.fromkeys(arguments[1]))
            elif kind in _QUESTIONS:
                _send(target, handlers[kind](*arguments))
            elif kind != "ended":
                handlers[kind](*arguments)
            if kind == until:
                return done, True

    def kill(self) -> None:
        """Any thread may call this."""
        with suppress(psutil.Error):
            family = [top := psutil.Process(self._pid), *top.children(recursive=True)] if self._pid else []
            for process in family:
                with suppress(psutil.Error):
                    process.kill()

    def close(self) -> None:
        if self._server:
            with suppress(BrokenPipeError), self._server:
                if self._server.returncode is None:
                    self.kill()
        self._server, self._pid, self._sent = None, None, {}


def _send(target: IO[bytes], message: object) -> None:
    with suppress(BrokenPipeError):  # reading its answer will show that it died
        pickle.dump(message, target, protocol=4)
        target.flush()


def _died(status: int) -> Failure:
    return Failure(f"its process died with {f'signal {-status}' if status < 0 else f'status {status}'}")
