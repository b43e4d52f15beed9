"""Reading, writing and hashing files."""

import hashlib
import json
import os
import re
import secrets
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

from vsbench.io.arrays import Array, LazyArray
from vsbench.io.errors import UserError, user_errors
from vsbench.io.outputs import check_output

QUICK_TO_HASH = 2**25
IGNORED = re.compile(r"^([.#]|__pycache__)|~$")
"""The names of hidden files, editors' backups and Python's bytecode."""
type Location = str | Path


def as_list(values: Any) -> list[Any]:
    """Make a list from None, from one name or path, or from several."""
    return [values] if isinstance(values, str | Path) else list(values or ())


def read_text(path: Path) -> str:
    with user_errors(f"{path} is not UTF-8 text; save it as UTF-8", UnicodeError), user_errors(path, OSError):
        return path.read_text(encoding="utf-8-sig")


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook` for JSON, whose parser would silently keep only a repeated key's last value."""
    if twice := [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]:
        raise ValueError(f"{twice[0]} is there twice")
    return dict(pairs)


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Gives a temporary path to write to, and renames it to `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes | str) -> None:
    with user_errors(f"Can't write {path}", OSError), atomic_path(path) as temporary:
        temporary.write_bytes(content.encode() if isinstance(content, str) else content)


def format_for[T](out: Path, formats: Mapping[str, T], *inputs: Path | None, kind: str = "") -> T:
    """Check an output, which is a file of this `kind`, and return the entry of `formats` for its suffix."""
    if out.suffix.lower() not in formats and not out.is_dir():
        raise UserError(
            f"Can't tell a format from the name {out.name}. End it in one of {', '.join(formats)}."
        )
    check_output(out, kind, *inputs)
    return formats[out.suffix.lower()]


def digest(value: Any) -> str:
    """A hash of the content of JSON values, arrays and dataclasses, nested in any way."""
    return hashlib.sha256(_ENCODER.encode(value).encode()).hexdigest()[:24]


def checksum(array: Array) -> str:
    return hashlib.sha256(array.tobytes()).hexdigest()


def _content(value: Any) -> Any:
    if isinstance(value, LazyArray):
        return ["<f4", value.shape, value.checksum]
    if isinstance(value, Sequence) and not isinstance(value, bytes):  # arrays that are read one at a time
        return list(map(_content, value))
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return [value.dtype.str, value.shape, checksum(value)]


_ENCODER = json.JSONEncoder(sort_keys=True, default=_content)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_in(folder: Path, _above: tuple[Path, ...] = ()) -> list[Path]:
    """Every file at any depth that isn't IGNORED, through linked folders too."""
    if (real := folder.resolve()) in _above:  # a link back up
        return []
    found = []
    for path in sorted(each for each in folder.glob("*") if not IGNORED.search(each.name)):
        found += [path] if path.is_file() else files_in(path, (*_above, real))
    return found


def stamp(path: Path) -> tuple[str, int, int, int, int]:
    """The file's path, inode, size and times: a cheap value that changes whenever the file does."""
    with user_errors(f"Can't read {path}", OSError):
        stat = path.stat()
    return str(path.absolute()), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def file_version(path: Path) -> str:
    """A value that changes whenever the file or folder does: its hash, or stamps if it is slow to read."""
    if path.is_dir():
        return digest([stamp(each) for each in files_in(path)])
    known = stamp(path)
    return file_digest(path) if known[2] <= QUICK_TO_HASH else digest(known)


def natural_key(name: str) -> list[int | str]:
    """A sort key that puts video_2 before video_10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name))]


def cache_folder() -> Path:
    """Where downloaded and generated datasets live."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "vsbench")
    return Path(os.environ.get("VSBENCH_DATA") or default).expanduser()


def check_format(path: Path, found: int, newest: int) -> None:
    if found > newest:
        raise UserError(f"{path} has format {found}, and this vsbench reads up to {newest}. Upgrade vsbench.")


def as_path(location: Location | None) -> Path | None:
    return None if location is None else Path(location).expanduser().absolute()


def as_paths(locations: Mapping[str, Location] | None) -> dict[str, Path]:
    if not isinstance(locations, Mapping | None):
        raise UserError('Give streams as a dict of names and files, such as {"text": "captions.h5"}.')
    return {name: Path(each).expanduser().absolute() for name, each in (locations or {}).items()}
