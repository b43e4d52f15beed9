"""Notes what the user's code reads while it runs: modules, files, folders and environment variables."""

import os
import re
import sys
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import gettempdir
from traceback import walk_stack
from types import FrameType
from typing import Any

from vsbench.io.errors import UserError
from vsbench.io.links import linked_files
from vsbench.tracking.events import listening
from vsbench.tracking.owners import CORE, home_of, loaded_modules, owner_of
from vsbench.tracking.reads import WRITTEN, Kind, Present, Read, Source, variable_hash

SHARED = (CORE / "signals.py", CORE / "compute")
"""The parts of vsbench that methods build on. They count as the user's modules do."""
_HELPERS = (CORE / "io", CORE / "tracking")
_SYSTEM = ("/proc", "/sys", "/dev", "/etc")
_METADATA = (".dist-info", ".egg-info")
_LAUNCH = re.compile(
    r"(SLURM|SLURMD|SUBMITIT|VSBENCH)_.*|OMP_NUM_THREADS|CUDA_VISIBLE_DEVICES|PYTHONHASHSEED"
    r"|_|(OLD)?PWD|SHLVL|HOSTNAME|TMPDIR|ENVIRONMENT"
)
"""Variables that say where and how a job was started, and differ among the jobs of one run."""
_PLAIN_ACCESS = re.compile(r"\b(os|_collections_abc|posixpath|ntpath|pathlib|events|watcher)\b")


class Watcher:
    def __init__(
        self, plugins: Collection[str], ignored: Iterable[Path], earlier: Collection[Read] = ()
    ) -> None:
        """The packages of the modules `plugins` count as the user's, however they were installed."""
        self.drew_entropy = False
        """Whether the user's code made a random generator with no seed."""
        self._homes = [home for each in plugins if (home := home_of(each)) and home != CORE]
        self._ignored = [*ignored, *map(Path, _SYSTEM)]
        self._known = {each.source for each in earlier}
        self._present, self._role = Present(earlier), cache(self._role_of)
        self._search, self._environment, self._started = list(sys.path), dict(os.environ), time.time()
        self._temporary = gettempdir()
        self._reads: dict[Source, Read] = {}
        self._written: set[Path] = set()
        self._made: set[str] = set()
        """Files that are newer than the watch. Unless they are known inputs, it made them, perhaps from C."""

    @contextmanager
    def watching(self) -> Iterator[None]:
        with listening(self._hear):
            yield

    def ignore(self, paths: Iterable[Path]) -> None:
        self._ignored += paths

    def add_loaded_modules(self) -> None:
        """For a process that had imported the user's code before the watch began."""
        plugins = (each for home in self._homes for each in (home, *home.rglob("*.py")))
        for file in [*loaded_modules().values(), *map(str, plugins)]:
            self._module(file)

    def reads(self, portable: bool = False) -> list[Read]:
        """All so far. With `portable`, a file in a package is named by its place in that package."""
        now, found = Present(), []
        changed = self._written | {path.parent for path in self._written}
        for source, read in list(self._reads.items()):
            # What was looked for, and has since appeared or gone, was made or waited for.
            passing = source.kind in ("exists", "listing") or (source.kind == "file" and not read.content)
            if source.kind != "variable" and Path(source.name).absolute() in changed:
                read = Read(source, WRITTEN)
            elif passing and now.changed([read]):
                continue
            named = self._in_package(source) if portable else source
            if read.content == WRITTEN or source.name not in self._made or named in self._known:
                found.append(read._replace(source=named))
        return found

    def _in_package(self, source: Source) -> Source:
        if source.kind != "variable" and (path := Path(source.name)).is_absolute():
            for home in (path, *path.parents):
                if home.stem in sys.modules and home_of(home.stem, self._search) == home:
                    return Source(source.kind, path.relative_to(home.parent).as_posix(), home.stem)
        return source

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        match event, arguments:
            case "exec", [code]:
                self._module(getattr(code, "co_filename", ""))
            case "import", [_, str(extension), *_]:
                self._module(extension)
            case "vsbench.variable", [_, name, *_]:
                self._variable(os.fsdecode(name) if isinstance(name, bytes) else str(name))
            case ("vsbench.entropy", _) | ("vsbench.seed", [_, None, *_]):
                self.drew_entropy |= self._asker() is not None and not _makes_a_name()
            case "os.rename", [_, path, *_]:
                self._touch(event, path, os.O_WRONLY)
            case "open" | "vsbench.open", [path, _, flags]:
                self._touch(event, path, flags)
            case "os.mkdir" | "os.listdir" | "os.scandir" | "sqlite3.connect" | "vsbench.stat", [path, *_]:
                self._touch(event, path, os.O_WRONLY if event == "os.mkdir" else os.O_RDONLY)

    def _module(self, file: str) -> None:
        if self._role(file) == "own" or (file.startswith(str(CORE)) and _within(Path(file), SHARED)):
            path = Path(file).absolute()
            # Libraries such as torch generate modules in a temporary folder, and import them.
            if path.is_file() and not (path.is_relative_to(self._temporary) and self._is_new(path)):
                self._note("file", path)

    def _variable(self, name: str) -> None:
        frame: FrameType | None = sys._getframe()
        while frame and self._role(file := frame.f_code.co_filename) == "python":
            frame = frame.f_back if _PLAIN_ACCESS.search(file) else None
        if frame and self._role(frame.f_code.co_filename) == "own" and not _LAUNCH.fullmatch(name):
            source = Source("variable", name)
            self._reads[source] = Read(source, variable_hash(self._environment.get(name)))

    def _touch(self, event: str, name: object, flags: int) -> None:
        if not (isinstance(name, str | bytes | os.PathLike) and (asker := self._asker())):
            return
        with suppress(OSError, ValueError, UserError):  # the call itself will say what is wrong
            whole = (path := Path(os.fsdecode(name))).absolute()
            if flags & (os.O_WRONLY | os.O_RDWR):
                self._written.update([whole] * (event != "os.mkdir" or not path.exists()))
            elif _within(whole, self._ignored) or not self._is_own(whole) or whole.parent.suffix in _METADATA:
                return
            elif event in ("os.listdir", "os.scandir", "vsbench.stat") and asker == "user":
                self._note("exists" if event == "vsbench.stat" else "listing", path)
            elif path.is_file():
                # A library that looks at a file is taken to read it, as it may do that from C.
                for each in (path, *(linked_files(path) if event == "vsbench.open" else ())):
                    self._note("file", each)
                    self._made.update([str(each)] * self._is_new(each))
            elif not path.exists() and asker == "user":
                self._note("file", path)

    def _note(self, kind: Kind, path: Path) -> None:
        source = Source(kind, str(path))
        self._reads[source] = self._present.read(source)

    def _is_new(self, path: Path) -> bool:
        return self._started < path.stat().st_mtime <= time.time()

    def _is_own(self, path: Path) -> bool:
        return _within(path, self._homes) or owner_of(path) is None

    def _asker(self) -> str | None:
        """Says "user", or "library" for one that the user's code called. None for vsbench or an import."""
        frame: FrameType | None = sys._getframe()
        asker = "user"
        while frame and (role := self._role(frame.f_code.co_filename)) in ("python", "library"):
            frame, asker = frame.f_back, role if role == "library" else asker
        if not frame:  # a thread that the user's code handed a library's function to
            return "library"
        return asker if role == "own" else None

    def _role_of(self, file: str) -> str:
        if file.startswith("<"):
            return "import" if "importlib" in file else "python"
        if self._is_own(path := Path(file).absolute()):
            return "own"
        owner = "python" if _within(path, _HELPERS) else owner_of(path)
        if owner == "python" and "importlib" in path.parts:
            return "library"  # which searches sys.path, and reads packages' resources
        return owner if owner in ("python", "vsbench") else "library"


def _makes_a_name() -> bool:
    """Whether the entropy is for a temporary file's name, or for an id, as web clients give each request."""
    return any(
        frame.f_globals.get("__name__") in ("tempfile", "uuid") for frame, _ in walk_stack(sys._getframe())
    )


def _within(path: Path, places: Iterable[Path]) -> bool:
    """As `is_relative_to`, which takes ten times as long."""
    return f"{path}{os.sep}".startswith(tuple(f"{str(each).rstrip(os.sep)}{os.sep}" for each in places))
