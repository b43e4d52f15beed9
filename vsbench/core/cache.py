"""Keeps what is slow to work out from a dataset, until the data or the code behind it changes."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict

from vsbench.core.registry import registry
from vsbench.io.errors import UserError
from vsbench.io.files import digest, file_digest, files_in, write_atomically
from vsbench.tracking.owners import CORE
from vsbench.tracking.reads import Present, Read

if TYPE_CHECKING:
    from vsbench.tracking.watcher import Watcher


class Cached(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    reads: list[Read] = []
    """What plugins' code read while this was worked out."""


_UNSAVED: dict[tuple[Path, float], Any] = {}
"""What can't be written, or not yet. A command that is refused, or a dry run, makes no runs folder."""


@cache
def core_version() -> str:
    return digest([file_digest(path) for path in files_in(CORE)])


class Cache:
    def __init__(
        self, folder: Path, key: object, plugins: Collection[str], ignored: Sequence[Path] = ()
    ) -> None:
        """`plugins` are the modules whose code takes part. `key` must cover the files that are `ignored`."""
        self._folder, self._key, self._ignored = (
            folder,
            digest([core_version(), key, sorted(plugins)]),
            ignored,
        )
        self._plugins = [module for module in plugins if not module.startswith("vsbench.")]
        self._present = Present()

    def get[C: Cached](
        self, kind: type[C], key: object, work: Callable[[], C], holds: Callable[[C], bool] = bool
    ) -> C:
        """`holds` may reject a kept value for reasons of its own."""
        path = self._folder / f"{digest([self._key, kind.__name__, key])}.json"
        unsaved = path, registry().loaded_at

        def is_current(value: C) -> bool:
            return holds(value) and not self._present.changed(value.reads)

        with suppress(OSError, ValueError):
            if is_current(value := kind.model_validate_json(path.read_bytes())):
                return value
        if not ((value := _UNSAVED.pop(unsaved, None)) and is_current(value)):
            value = self._watched(work) if self._plugins else work()
        if self._folder.parent.exists() and not self._runs_old_code(value.reads):
            with suppress(UserError):  # a folder that can't be written can still be read
                write_atomically(path, value.model_dump_json())
                return value
        _UNSAVED[unsaved] = value
        return value

    def _watched[C: Cached](self, work: Callable[[], C]) -> C:
        with self._watcher.watching():
            value = work()
        return value.model_copy(update={"reads": self._watcher.reads()})

    @cached_property
    def _watcher(self) -> "Watcher":
        """One for all entries, because a plugin may read a file once and use it for many."""
        from vsbench.tracking.watcher import Watcher

        watcher = Watcher(self._plugins, [self._folder, *self._ignored])
        watcher.add_loaded_modules()
        return watcher

    @staticmethod
    def _runs_old_code(reads: Sequence[Read]) -> bool:
        """A notebook may still run the code that it loaded before an edit. What that makes must not last."""
        modules = (Path(each.source.name) for each in reads if each.source.name.endswith(".py"))
        return any(path.exists() and path.stat().st_mtime >= registry().loaded_at for path in modules)
