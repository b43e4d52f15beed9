"""Where, when and with what a job ran."""

import os
import platform
import subprocess
import sys
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from vsbench.registry import registry


def provenance(method: str, command: list[str]) -> dict[str, Any]:
    entry = registry().entry("method", method)
    packages = {"vsbench", "numpy", entry.package} | ({"torch", "transformers"} & sys.modules.keys())
    return {
        "versions": {
            "python": platform.python_version(),
            **{name: version(name) for name in sorted(packages)},
        },
        "commit": _commit(Path(str(sys.modules[entry.module].__file__))),
        "machine": platform.platform(),
        "threads": os.environ.get("OMP_NUM_THREADS"),
        "command": command,
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
    }


@cache
def _commit(source: Path) -> str | None:
    """The commit of the repository that tracks the plugin, if one does."""
    try:
        git = ["git", "--no-optional-locks", "-C", str(source.parent)]
        subprocess.run([*git, "ls-files", "--error-unmatch", source.name], capture_output=True, check=True)
        return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    except (OSError, subprocess.CalledProcessError):
        return None
