"""Opens a dataset with the reader that recognises it. The field's HDF5 layout is the default."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from vsbench.api.reader import Fields
from vsbench.core.cache import Cache, Cached
from vsbench.core.registry import Registration, registered, registry
from vsbench.io.errors import UserError, user_errors
from vsbench.io.files import cache_folder, digest, files_in, stamp
from vsbench.io.hdf5 import hdf5_errors
from vsbench.io.links import linked_files

DEFAULT_READER = "hdf5"


def reader_for(path: Path) -> Registration:
    found = []
    for entry in registered("reader"):
        with user_errors(f"The reader '{entry.value.name}' of {entry.package} failed on {path}", Exception):
            found += [entry] * bool(entry.value.recognises(path))
    if found[1:]:
        names = " and ".join(f"'{entry.value.name}' ({entry.package})" for entry in found)
        raise UserError(f"The readers {names} all claim {path}. Uninstall all but one.")
    return found[0] if found else registry().entry("reader", DEFAULT_READER)


@contextmanager
def open_groups(path: Path) -> Iterator[Mapping[str, Fields]]:
    entry = reader_for(path)
    with (
        hdf5_errors(path)
        if entry.package == "vsbench"
        else user_errors(f"The reader '{entry.value.name}' failed on {path}", OSError, ValueError, KeyError)
    ):
        groups = entry.value.read(path)
        with groups if hasattr(groups, "__exit__") else nullcontext():
            yield groups


class _Sources(Cached):
    linked: list[Path]
    version: str


def _sources(path: Path) -> _Sources:
    """What a dataset is read from, beyond its own file or folder."""
    reader, own = reader_for(path), [path.absolute(), *files_in(path.absolute())]
    companions = list(reader.value.companions(path.absolute()))

    def look() -> _Sources:
        if reader.package != "vsbench":  # only reading it all shows what a plugin's reader opens
            with open_groups(path) as groups:
                for group in groups.values():
                    list(group.values() if isinstance(group, Mapping) else ())
        linked = [*companions, *(other for each in (*own, *companions) for other in linked_files(each))]
        return _Sources(linked=linked, version=_stamps([*own, *linked]))

    cache = Cache(cache_folder() / "indexes", [stamp(path), *map(str, companions)], [reader.module], own[:1])
    return cache.get(_Sources, None, look, lambda old: old.version == _stamps([*own, *old.linked]))


def _stamps(paths: Iterable[Path]) -> str:
    return digest([path.exists() and stamp(path) for path in paths])


def other_files(path: Path) -> list[Path]:
    """The files that a dataset links to, and those elsewhere that a plugin's reader opens."""
    found = _sources(path)
    opened = [Path(each.source.name) for each in found.reads if each.source.kind == "file" and each.content]
    return [*found.linked, *(each.absolute() for each in opened if each.suffix != ".py")]


@dataclass(frozen=True)
class Version:
    """A dataset as it is at one time. It reads single videos, from a file that stays open between calls."""

    path: Path
    stamp: object
    sources: str
    """It changes with every other file, variable and module that the dataset is read from."""
    read: Callable[[Path], Mapping[str, Fields]] = field(compare=False)

    @classmethod
    def of(cls, path: Path) -> "Version":
        found = _sources(path)
        sources = digest([found.version, [each[:2] for each in found.reads]])
        return cls(path, stamp(path), sources, reader_for(path).value.read)

    def group(self, name: str) -> Fields:
        if not self.path.is_dir() and stamp(self.path) != self.stamp:
            raise UserError(f"{self.path} changed while it was in use. Start again.")
        return _kept_open(self)[name]


@lru_cache(maxsize=4)
def _kept_open(version: Version) -> Mapping[str, Fields]:
    return version.read(version.path)
