"""Hears of every file, folder and environment variable that Python code touches, through audit events.

Python raises such events itself for most of that. The few calls that raise none are wrapped so that they do.
"""

import os
import random
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import numpy as np
from wrapt import register_post_import_hook, wrap_function_wrapper

Listener = Callable[[str, tuple[Any, ...]], None]
_HEARD = {"exec", "import", "open", "os.listdir", "os.scandir", "os.mkdir", "os.rename", "sqlite3.connect"}
_NATIVE_READERS = {
    "h5py": ["File.__init__"],
    "safetensors": ["safe_open"],
    "safetensors.numpy": ["safe_open"],
    "safetensors.torch": ["safe_open"],
    "cv2": ["imread", "VideoCapture"],
    "av": ["open"],
}
"""These open their first argument from C or Rust."""
_SILENT = [
    (os, "stat", "vsbench.stat"),
    (type(os.environ), "__getitem__", "vsbench.variable"),
    (os, "urandom", "vsbench.entropy"),
    (np.random.bit_generator, "randbits", "vsbench.entropy"),  # a NumPy generator with no seed
    (random.Random, "seed", "vsbench.seed"),
]
_listeners: list[Listener] = []
_thread = threading.local()


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """During the block, the listener gets each event and its arguments, except for its own doings."""
    _install()
    originals = [getattr(owner, name) for owner, name, _ in _SILENT]
    for (owner, name, event), original in zip(_SILENT, originals, strict=True):
        setattr(owner, name, _audited(event, original))
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)
        for (owner, name, _), original in zip(_SILENT, originals, strict=True):
            setattr(owner, name, original)


@cache
def _install() -> None:
    """Neither an audit hook nor these wrappers can be removed, but with no listener they do nothing."""
    sys.addaudithook(_hear)
    for module, names in _NATIVE_READERS.items():
        for name in names:
            register_post_import_hook(partial(wrap_function_wrapper, name=name, wrapper=_native), module)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if _listeners and (event in _HEARD or event.startswith("vsbench.")) and not vars(_thread):
        _thread.busy = True
        try:
            for listener in _listeners:
                listener(event, arguments)
        finally:
            del _thread.busy


def _audited(event: str, original: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any, **options: Any) -> Any:
        sys.audit(event, *arguments, None)
        return original(*arguments, **options)

    return call


def _native(original: Callable[..., Any], _: object, arguments: Any, options: Any) -> Any:
    path, mode = [*arguments, *options.values(), None, None][:2]
    writes = options.get("mode", mode) in ("w", "w-", "x", "a", "r+")
    sys.audit("vsbench.open", path, None, os.O_WRONLY if writes else os.O_RDONLY)
    return original(*arguments, **options)
