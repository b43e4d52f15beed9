"""A `Method` from a script or notebook is more than its files: it holds values that no file shows."""

import functools
import hashlib
import io
import random
import sys
import threading
from contextlib import ExitStack
from pathlib import Path
from pkgutil import resolve_name
from types import CodeType, FunctionType
from typing import Any

import cloudpickle
import numpy as np

from vsbench.api.method import Method
from vsbench.api.weights import as_array, is_tensor
from vsbench.core.registry import registered
from vsbench.io.files import digest
from vsbench.tracking.owners import loaded_modules

_GLOBALS = {
    id(random.random.__self__): "random:random.__self__",  # type: ignore[attr-defined]
    id(np.random.random.__self__): "numpy.random:random.__self__",  # type: ignore[attr-defined]
    id(sys.__stdout__): "sys:__stdout__",
    id(sys.__stderr__): "sys:__stderr__",
}
"""Every process has its own of these. `from random import shuffle` refers to the first."""
_LOCKS = {type(make()): make for make in (threading.Lock, threading.RLock)}


class _Copier(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickles the user's functions, classes and modules as they are in memory, and libraries by name."""

    def dump(self, value: object) -> None:
        plugins = {entry.module.partition(".")[0] for entry in registered("method")}
        skipped = {"__main__", "vsbench", *plugins, *cloudpickle.list_registry_pickle_by_value()}
        with ExitStack() as undo:
            for name in loaded_modules():
                module = sys.modules[name]
                top = name.partition(".")[0]
                if top not in skipped and module.__name__ == name:
                    cloudpickle.register_pickle_by_value(module)
                    undo.callback(cloudpickle.unregister_pickle_by_value, module)
            super().dump(value)

    def reducer_override(self, value: Any) -> Any:
        if id(value) in _GLOBALS:
            return resolve_name, (_GLOBALS[id(value)],)
        if type(value) in _LOCKS:
            return _LOCKS[type(value)], ()
        if hasattr(type(value), "cache_clear"):
            return functools.lru_cache(**value.cache_parameters()), (value.__wrapped__,)
        return super().reducer_override(value)


class _Hasher(_Copier):
    """Leaves out of the pickle whatever differs between two runs of one script, and line numbers."""

    has_file = True

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            return [value.co_code, *value.co_names, *value.co_consts]
        if isinstance(value, set | frozenset) and {*map(type, value)} <= {str}:
            return sorted(value)
        if is_tensor(value):
            return [str(value.dtype), value.requires_grad, digest(as_array(value))]
        return value.encode(errors="backslashreplace") if type(value) is str else None

    def reducer_override(self, value: Any) -> Any:
        reduced = super().reducer_override(value)
        if reduced is not NotImplemented and isinstance(value, FunctionType):
            generated = str(value.__globals__.get("__name__")).startswith("namedtuple_")
            self.has_file &= generated or Path(value.__globals__.get("__file__", "")).is_file()
        if isinstance(value, type) and len(reduced if isinstance(reduced, tuple) else ()) > 2:
            members = {name: each for name, each in reduced[2][0].items() if name != "__firstlineno__"}
            return object, (), [value.__qualname__, value.__bases__, members]
        return reduced


def copy_of(method: Method) -> bytes:
    """For a worker that can't be forked from this process. It only ever goes through a pipe."""
    _Copier(buffer := io.BytesIO()).dump(method)
    return buffer.getvalue()


def state_of(method: Method) -> tuple[str, bool]:
    """A hash of the values that the method holds, and whether files hold all of its code."""
    hasher = _Hasher(buffer := io.BytesIO())
    try:
        hasher.dump([method.fit, method.config, method.select, method.load])
    except Exception:  # it holds something that can't be compared, such as an open connection
        return "", False
    return hashlib.sha256(buffer.getbuffer()).hexdigest(), hasher.has_file
