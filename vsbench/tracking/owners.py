"""Tells the user's own files from those of Python, vsbench and installed libraries."""

import json
import os
import platform
import re
import sys
from functools import cache
from importlib.machinery import PathFinder
from importlib.metadata import Distribution, PackageNotFoundError, version
from pathlib import Path
from urllib.parse import unquote, urlparse

CORE = Path(__file__).parents[1]
_STANDARD_LIBRARY = Path(os.__file__).parent


def owner_of(path: Path) -> str | None:
    """The package that installed this file, or "python". None means that the file is the user's own."""
    if str(path).startswith(f"{CORE}{os.sep}") or path == CORE:
        return "vsbench"
    for folder in (Path(entry) for entry in sys.path if str(path).startswith(str(entry))):
        if path.parts[:-1][: len(folder.parts)] == folder.parts and folder.parts:
            module = path.parts[len(folder.parts)].partition(".")[0]
            if folder.name == "lib-dynload" or (folder == _STANDARD_LIBRARY and module != "site-packages"):
                return "python"
            if owner := _installer(folder, module):
                return owner
    return None


@cache
def _installer(folder: Path, module: str) -> str | None:
    # Elsewhere, an egg-info is what an editable install leaves in its source folder.
    records = folder.glob("*-info" if folder.name.endswith("-packages") else "*.dist-info")
    for record in sorted(records, key=lambda each: not each.name.lower().startswith(f"{module.lower()}-")):
        package = Distribution.at(record)
        listed = "\n".join(package.read_text(name) or "" for name in ("top_level.txt", "RECORD"))
        if re.search(rf"^{re.escape(module)}([/.]|$)", listed, re.MULTILINE):
            return None if _built_here(package) else record.stem.partition("-")[0]
    return None


def _built_here(package: Distribution) -> bool:
    """Whether it came from `pip install FOLDER`. Its code can then change while its version stays."""
    origin = json.loads(package.read_text("direct_url.json") or "{}")
    return "dir_info" in origin and os.path.isdir(unquote(urlparse(origin["url"]).path))  # noqa: PTH112


@cache
def installed_version(package: str) -> str | None:
    try:
        return platform.python_version() if package == "python" else version(package)
    except PackageNotFoundError:
        return None


def home_of(module: str, search: list[str] | None = None) -> Path | None:
    """The folder or file that a new process would import this module's top-level package from."""
    top = module.partition(".")[0]
    for finder in sys.meta_path:
        if spec := finder.find_spec(top, search if finder is PathFinder else None):
            places = [*(spec.submodule_search_locations or ()), *[spec.origin] * spec.has_location]
            return Path(str(places[0])).absolute() if places else None
    return None


def loaded_modules() -> dict[str, str]:
    """The file of each loaded module that is neither Python's nor a library's."""
    files = {name: getattr(each, "__dict__", {}).get("__file__") for name, each in list(sys.modules.items())}
    return {name: file for name, file in files.items() if isinstance(file, str) and _is_unowned(file)}


@cache
def _is_unowned(file: str) -> bool:
    return owner_of(Path(file).absolute()) in (None, "vsbench")
