"""The life of a process that does one piece of work: how it talks to its launcher, prints and ends."""

import builtins
import io
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any, NamedTuple, NoReturn

import psutil

from vsbench.api.method import Method
from vsbench.io.errors import JobsFailed, UserError


def kill_family(pid: int, itself: bool = True) -> None:
    """Kill all that this process has started."""
    with suppress(psutil.Error):
        top = psutil.Process(pid)
        for process in [top] * itself + top.children(recursive=True):
            with suppress(psutil.Error):
                process.kill()


class Channel:
    """The child's side of the pipes. They carry pickles, which no file ever holds."""

    def __init__(self, source: IO[bytes], target: IO[bytes]) -> None:
        self.source, self._target, self._lock = source, target, threading.Lock()
        self._answers: SimpleQueue[Any] = SimpleQueue()

    def tell(self, kind: str, *arguments: object) -> None:
        message = pickle.dumps((kind, *arguments))
        with self._lock:
            self._target.write(message)
            self._target.flush()

    def ask(self, kind: str, *arguments: object) -> Any:
        self.tell("ask", kind, *arguments)
        return self._answers.get()

    def listen(self) -> None:
        """Pass answers on, and die with the launcher, so that a killed run leaves nothing training."""
        with suppress(EOFError, OSError):
            while True:
                self._answers.put(pickle.load(self.source))
        kill_family(os.getpid(), itself=False)
        os._exit(1)


Unpack = Callable[[], tuple[Method | None, Any]]
"""Gives the Method, if it is in no plugin, and the work's inputs. It may import the user's code."""


class Work(NamedTuple):
    do: Callable[[Unpack, Channel], Any]
    """It must be vsbench's own, because a server loads it before it forks."""
    title: str
    device: str
    log: Path | None = None
    """Where it prints. With none, it prints and reads through the launcher."""


class Failure(NamedTuple):
    message: str
    traceback: str = ""
    pickled: bytes = b""
    stopped: bool = False
    """Whether the user stopped it."""

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        kind, pickled = type(error).__name__, b""
        message = str(error) if isinstance(error, UserError) else f"{kind}: {error}"
        if isinstance(error, SystemExit):
            message = f"its process died with status {error.code or 0}"
        with suppress(Exception):
            pickled = pickle.dumps(error)
        return cls(
            message,
            "".join(traceback.format_exception(error)),
            pickled,
            kind in ("BdbQuit", "KeyboardInterrupt"),
        )

    def exception(self) -> BaseException:
        """The child's own exception, with its traceback there as the cause."""
        error: BaseException = JobsFailed(self.message)
        with suppress(Exception):
            error = pickle.loads(self.pickled)
        error.__cause__ = Exception(f"\n{self.traceback}") if self.traceback else None
        return error


def work_and_exit(work: Work, unpack: Unpack, channel: Channel) -> NoReturn:
    """Its last message holds the work's result or a Failure, and the modules that it imported."""
    before = set(sys.modules)
    try:
        try:
            signal.signal(
                signal.SIGINT, signal.SIG_IGN
            )  # Ctrl-C is for the launcher, which stops its children
            threading.Thread(target=channel.listen, daemon=True).start()
            _print_into(work.log, work.title) if work.log else _attach(channel)
            outcome = work.do(unpack, channel)
        except BaseException as error:
            outcome = Failure.of(error)
            with suppress(OSError):  # the disk may be full
                sys.stderr.write(outcome.traceback if work.log else "")
        channel.tell("done", outcome, [name for name in list(sys.modules) if name not in before])
    finally:
        os._exit(0)


def _print_into(path: Path, title: str) -> None:
    def no_debugger(*_: object, **__: object) -> None:
        raise UserError("A worker has no terminal for breakpoint(). Run it again with --debug.")

    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    print(title)
    if os.environ.get("PYTHONBREAKPOINT", "") == "":
        sys.breakpointhook = no_debugger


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
