"""A process that loads libraries and none of the user's code, and forks once for each piece of work.

Where a process can't fork, it does one piece of work itself, and ends.
"""

import faulthandler
import linecache
import os
import pickle
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

from vsbench.api.method import Method
from vsbench.io.arrays import Array
from vsbench.processes.child import Channel, Work, work_and_exit
from vsbench.processes.packing import Arrays, unpack

PRELOADED = ("torch", "numpy", "scipy", "pandas", "sklearn", "sympy")
"""Libraries that are slow to import, and that start no GPU and draw no random number when they are."""
_ASK_THE_DRIVER = "PYTORCH_NVML_BASED_CUDA_CHECK"


def can_fork() -> bool:
    """macOS has `fork`, but its system libraries don't survive it."""
    return sys.platform == "linux" and hasattr(os, "fork")


class Order(NamedTuple):
    work: Work
    packed: bytes
    """The Method, if it is in no plugin, and the work's inputs."""
    arrays: dict[int, Array | None]
    """Their arrays, with None for each that the last order had too."""
    libraries: list[str]
    """Modules that the work is likely to import."""
    cells: dict[str, Any]
    """The text of a notebook's cells, for tracebacks and the debugger."""


def preload(libraries: Iterable[str]) -> None:
    # Otherwise a module that asks whether there is a GPU would start CUDA, which no fork could then use.
    was_set = _ASK_THE_DRIVER in os.environ
    os.environ.setdefault(_ASK_THE_DRIVER, "1")
    # Importing rich draws a random number, which must not count as the method's. Many libraries import it.
    for name in ("rich.style", *libraries):
        with suppress(Exception):  # then the work imports it, and says what is wrong
            import_module(name)
    if not was_set:
        del os.environ[_ASK_THE_DRIVER]


def _unpack(packed: bytes, arrays: Arrays) -> tuple[Method | None, Any]:
    method, inputs = unpack(packed, arrays)
    return method and pickle.loads(method), inputs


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
            linecache.cache.update(order.cells)
            preload(order.libraries)
            if not (can_fork() and (child := os.fork())):
                work_and_exit(order.work, partial(_unpack, order.packed, arrays), channel)
            if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
                # It may have left half a message in the pipe, so the launcher needs a new server.
                os._exit(status if status > 0 else 128 - status)
            channel.tell("ended")
    os._exit(0)
