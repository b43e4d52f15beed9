"""Where, when and with what a job ran."""

import os
import platform
import subprocess
import sys
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from vsbench.core.registry import Registration
from vsbench.jobs.store import Request


@cache
def installed_version(package: str) -> str | None:
    try:
        return platform.python_version() if package == "python" else version(package)
    except PackageNotFoundError:
        return None


def provenance(
    entry: Registration, request: Request, libraries: Mapping[str, str], command: list[str]
) -> dict[str, Any]:
    """`libraries` are the third-party modules that the method may import, with their packages."""
    used = {package for module, package in libraries.items() if module in sys.modules}
    packages = {"python", "vsbench", "numpy", entry.package or "vsbench"} | used
    source = sys.modules[entry.module].__file__ if entry.module else next(iter(request.script or ()), None)
    return {
        "versions": {name: installed_version(name) for name in sorted(packages)},
        "commit": _commit(Path(source), request.source) if source else None,
        "machine": platform.platform(),
        "threads": os.environ.get("OMP_NUM_THREADS"),
        "command": command,
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
    }


@cache
def _commit(source: Path, version: str) -> str | None:
    """The commit of the repository that tracks the file, if one does. `version` only keys the cache."""
    try:
        git = ["git", "--no-optional-locks", "-C", str(source.parent)]
        subprocess.run([*git, "ls-files", "--error-unmatch", source.name], capture_output=True, check=True)
        edited = subprocess.check_output([*git, "status", "--porcelain", "--untracked-files=no"])
        return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip() + "-dirty" * bool(
            edited
        )
    except (OSError, subprocess.CalledProcessError):
        return None
