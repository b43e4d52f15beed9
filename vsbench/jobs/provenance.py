"""Where, when and with what a job ran."""

import os
import platform
import re
import subprocess
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from vsbench.core.registry import Registration
from vsbench.io.files import digest
from vsbench.store.requests import Request
from vsbench.tracking.owners import installed_version, owner_of
from vsbench.tracking.reads import Read

_IMPORT = re.compile(rb"\b(?:import|from) +(\w+)")


def origin_of(entry: Registration, request: Request, command: list[str]) -> dict[str, Any]:
    """What the launcher knows."""
    source = sys.modules[entry.module].__file__ if entry.module else next(iter(request.script or ()), None)
    return {
        "versions": {
            name: installed_version(name) for name in ("python", "vsbench", "numpy", entry.package) if name
        },
        "commit": _commit(Path(source), request.source) if source else None,
        "machine": platform.platform(),
        "command": command,
    }


def origin_of_program(request: Request, command: list[str]) -> dict[str, Any]:
    """An outside program's packages and device are unknown."""
    script = next(iter(request.files), None)
    commit = script and _commit(Path(script), digest(request.files))
    return {
        "versions": {},
        "commit": commit,
        "device": "",
        "machine": platform.platform(),
        "command": command,
    }


def provenance(origin: Mapping[str, Any], reads: Iterable[Read]) -> dict[str, Any]:
    """That, with what only the training knows: above all, the libraries that the user's modules import."""
    names = {"torch"}
    for path in (Path(each.source.name) for each in reads if each.source.name.endswith(".py")):
        with suppress(OSError):
            names.update(each.decode() for each in _IMPORT.findall(path.read_bytes()))
    files = (getattr(sys.modules.get(name), "__file__", None) for name in names - sys.stdlib_module_names)
    packages = {owner for file in files if file and (owner := owner_of(Path(file)))} - origin[
        "versions"
    ].keys()
    versions = origin["versions"] | {name: installed_version(name) for name in packages}
    return {
        **origin,
        "versions": dict(sorted(versions.items())),
        "threads": os.environ.get("OMP_NUM_THREADS"),
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
    }


@cache
def _commit(source: Path, version: str) -> str | None:
    """The commit of the repository that tracks the file, if one does. `version` only keys the cache."""
    try:
        git = ["git", "--no-optional-locks", "-C", str(source.parent)]
        subprocess.run([*git, "ls-files", "--error-unmatch", source.name], capture_output=True, check=True)
        edited = subprocess.check_output([*git, "status", "--porcelain", "--untracked-files=no"])
        commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
        return commit + "-dirty" * bool(edited)
    except (OSError, subprocess.CalledProcessError):
        return None
