"""Decides whether a command may write a file. Every command asks here, before any long work."""

import re
from collections.abc import Callable
from pathlib import Path

from vsbench.io.errors import UserError

_HEAD = 2**17
_STORED = ("jobs", "requests", "reads", "weights", "stages", "running", "failures", "logs", "slurm", "cache")
"""The folders within a runs folder."""
SUBTITLES_END = "\n" * 7
Test = Callable[[Path], object]


def _holds(pattern: bytes) -> Test:
    def test(path: Path) -> object:
        with path.open("rb") as file:
            return re.search(pattern, file.read(_HEAD), re.DOTALL)

    return test


def _is_no_dataset(path: Path) -> bool:
    import h5py

    try:
        h5py.File(path, locking=False).close()
    except OSError as error:
        return any(cause in str(error) for cause in ("signature not found", "truncated"))
    return False


def _has_attribute(name: str, in_groups: bool = False) -> Test:
    def test(path: Path) -> bool:
        from vsbench.io.hdf5 import open_hdf5

        if _is_no_dataset(path):
            return False
        with open_hdf5(path) as file:
            return all(name in each.attrs for each in (file.values() if in_groups else [file]))

    return test


def _has_column(name: bytes) -> Test:
    return _holds(rb"^[^\n]*\b" + name + rb"\b")


def _has_field(name: bytes) -> Test:
    """In a list of JSON records. The arrays of a long video may come before it."""
    return lambda path: _holds(rb"^\W*\[\s*\{")(path) and b'"%s":' % name in path.read_bytes()


def _is_figure(path: Path) -> object:
    return b"matplotlib" in path.read_bytes().lower()


def _is_our_subtitles(path: Path) -> bool:
    """SRT has no place for a mark but its end. A video's own transcript must never be replaced."""
    return path.read_bytes().endswith(SUBTITLES_END.encode())


_DOCUMENTS = {
    ".md": _holds(rb"^(### [^\n]*\n\s*\| \\?# |\| Method \|[^\n]*<br>)"),
    ".tex": _holds(rb"^% Compile this file by itself"),
}
_PICTURES = {".png": _holds(rb"^\x89PNG"), **dict.fromkeys((".jpg", ".jpeg"), _holds(rb"^\xff\xd8"))}
KINDS: dict[str, dict[str, Test]] = {
    "a leaderboard": {
        **_DOCUMENTS,
        ".csv": _has_column(b"protocol_version"),
        ".json": _has_field(b"protocol_version"),
        ".html": _holds(rb"<title>vsbench"),
    },
    "a paper's table": {**_DOCUMENTS, ".csv": _holds(rb"^\W*block\W+method\b")},
    "a figure": {".pdf": _is_figure, ".png": _is_figure, ".svg": _holds(rb'<g id="figure_1">')},
    "exported predictions": {
        ".h5": _has_attribute("export_format"),
        ".json": _has_field(b"export_format"),
        ".csv": _has_column(b"export_format"),
    },
    "exported curves": {".csv": _has_column(b"curve")},
    "a model": {".safetensors": _holds(rb'^.{8}\{"__metadata__":.*"card":')},
    "a summary": {
        ".mp4": _holds(rb"^.{4}ftyp"),
        ".json": _holds(rb'^\{\s*"video":.*"n_frames":'),
        ".srt": _is_our_subtitles,
        **_PICTURES,
    },
    "features from videos": dict.fromkeys((".h5", ".hdf5"), _has_attribute("source", in_groups=True)),
    "features from captions": dict.fromkeys((".h5", ".hdf5"), _has_attribute("captions")),
    "a damaged download": dict.fromkeys((".h5", ".mat"), _is_no_dataset),
}
"""For each kind of output and each of its suffixes, how to tell that an existing file is of that kind."""
_DATA_SUFFIXES = {".mat", ".tsv", ".jsonl", ".npz", ".toml"}


def check_output(out: Path, kind: str, *inputs: Path | None) -> None:
    """Refuse an output that would replace an input, a dataset, or any file that is not of this `kind`.

    A plugin's output has the kind "". It may replace any file but an input, a dataset or a false picture.
    """
    suffix = out.suffix.lower()
    if out.is_dir():
        raise UserError(f"{out} is a folder. Name a file for the output.")
    if out.exists() and any(path and path.exists() and out.samefile(path) for path in inputs):
        raise UserError(f"{out} is also an input. Choose another name for the output.")
    if (folder := out.resolve().parent).name in _STORED and folder.with_name("requests").is_dir():
        raise UserError(f"{out} would lie among the stored jobs. Choose another folder for the output.")
    if kind:
        tests = KINDS[kind]
        if suffix not in tests and any(suffix in others for others in (*KINDS.values(), _DATA_SUFFIXES)):
            raise UserError(f"{out.name} is no name for {kind}. End it in {' or '.join(tests)}.")
        is_same = tests.get(suffix) or next(iter(tests.values()))
    else:
        is_same = _PICTURES.get(suffix) or _is_no_dataset
    if out.exists() and out.stat().st_size and not is_same(out):
        wanted = kind or "the kind of file that this command writes"
        raise UserError(
            f"{out} exists, and is not {wanted}. Choose another name for the output, or delete it."
        )
