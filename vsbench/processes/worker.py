"""The launcher's side: it starts the process for a piece of work, and talks to it until it ends."""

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

from vsbench.api.method import Method
from vsbench.core.method_objects import copy_of
from vsbench.io.errors import user_errors
from vsbench.processes.child import Channel, Failure, Work, kill_family, work_and_exit
from vsbench.processes.packing import Arrays, pack
from vsbench.processes.resources import may_use_gpu
from vsbench.processes.server import PRELOADED, Order, can_fork, preload
from vsbench.tracking.watcher import Watcher

Handlers = Mapping[str, Callable[..., Any]]
"""For each kind of message from a child, what to do with it."""
_START = (
    "import sys; sys.path[:] = sys.argv[1:]; del sys.argv[1:]; import vsbench.processes.server as s; s.main()"
)


class Worker:
    """Does one piece of work after another, each in a new process."""

    def __init__(self, environment: Mapping[str, str], libraries: dict[str, None]) -> None:
        """`libraries` are the modules to preload. Workers share them, and add those that children import."""
        self._environment, self._libraries = {**os.environ, **environment}, libraries
        self._server: subprocess.Popen[bytes] | None = None
        self._sent: Arrays = {}
        self._pid: int | None = None

    def run(self, work: Work, method: Method | None, inputs: object, handlers: Handlers) -> Any:
        """The work's result, or a Failure. `method` is given if it is in no plugin."""
        handlers = {"print": _print, "input": _input, **handlers}
        # No fork can use a GPU that this process has so much as looked at.
        if method and can_fork() and not may_use_gpu(work.device):
            return self._in_a_fork(work, method, inputs, handlers)
        with user_errors(f"{work.title} uses a value that can't be copied", TypeError, pickle.PicklingError):
            packed, arrays = pack([method and copy_of(method), inputs])
        cells = {
            name: text for name, text in list(linecache.cache.items()) if method and text[1:2] == (None,)
        }
        server = self.start()
        assert server.stdin and server.stdout
        new, self._sent = {key: None if key in self._sent else each for key, each in arrays.items()}, arrays
        _send(server.stdin, Order(work, packed, new, list(self._libraries), cells))
        outcome, is_alive = self._converse(server.stdout, server.stdin, handlers, until="ended")
        status = 0 if is_alive else server.wait()
        if not is_alive:
            self.close()
        return outcome[0] if outcome else _died(128 - status if status > 128 else status)

    def start(self) -> "subprocess.Popen[bytes]":
        if not self._server:
            self._server = subprocess.Popen(
                [sys.executable, "-P", "-u", "-c", _START, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=self._environment,
                process_group=0,  # Ctrl-C goes to the launcher alone
            )
            self._pid = self._server.pid
        return self._server

    def _in_a_fork(self, work: Work, method: Method, inputs: object, handlers: Handlers) -> Any:
        """A copy of this process holds a script's or notebook's objects exactly as they are now."""
        preload(list(self._libraries))
        Watcher((), ()).add_loaded_modules()  # their hashes are remembered, so no fork works them out again
        (from_child, to_parent), (from_parent, to_child) = os.pipe(), os.pipe()

        def fork() -> int:
            if not (child := os.fork()):
                os.close(from_child)
                os.close(to_child)
                os.environ["VSBENCH_WORKER"] = "1"
                channel = Channel(os.fdopen(from_parent, "rb"), os.fdopen(to_parent, "wb"))
                work_and_exit(work, lambda: (method, inputs), channel)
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
                outcome, _ = self._converse(source, target, handlers, until="done")
            finally:
                self.kill()
                status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
                self._pid = self._server.pid if self._server else None
        return outcome[0] if outcome else _died(status)

    def _converse(
        self, source: IO[bytes], target: IO[bytes], handlers: Handlers, until: str
    ) -> tuple[list[Any], bool]:
        """The child's outcome, in a list that is empty if it gave none, and whether the pipes still work."""
        outcome: list[Any] = []
        while True:
            try:
                message = pickle.load(source)
            except (EOFError, pickle.UnpicklingError):
                return outcome, False
            match message:
                case "done", result, modules:
                    outcome = [result]
                    self._libraries |= {name: None for name in modules if name.partition(".")[0] in PRELOADED}
                case "ask", kind, *arguments:
                    _send(target, handlers[kind](*arguments))
                case kind, *arguments if kind != "ended":
                    handlers[kind](*arguments)
            if message[0] == until:
                return outcome, True

    def kill(self) -> None:
        """Any thread may call this."""
        if pid := self._pid:
            kill_family(pid)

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


def _print(stream: str, text: str) -> None:
    print(text, end="", file=getattr(sys, stream), flush=text.endswith(("\n", "\r")))


def _input(prompt: str) -> str | None:
    with suppress(EOFError):
        return input(prompt)
    return None


def _died(status: int) -> Failure:
    return Failure(f"its process died with {f'signal {-status}' if status < 0 else f'status {status}'}")
