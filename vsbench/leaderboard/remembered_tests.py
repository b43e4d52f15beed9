"""Keeps the outcomes of tests in the runs folder, so that a repeated `compare` needn't load SciPy."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from vsbench.core.cache import core_version
from vsbench.io.errors import UserError
from vsbench.io.files import digest, write_atomically
from vsbench.leaderboard.statistics import Estimate

MOST_KEPT = 2000
_OUTCOMES: dict[str, list[float]] = {}


def remembered(test: Callable[..., Estimate], *arguments: object) -> Estimate:
    if (key := digest([core_version(), test.__name__, *arguments])) not in _OUTCOMES:
        _OUTCOMES[key] = list(test(*arguments))
    return Estimate(*_OUTCOMES[key])


@contextmanager
def kept_in(cache: Path) -> Iterator[None]:
    _OUTCOMES.clear()
    with suppress(OSError, ValueError, TypeError):
        _OUTCOMES.update(json.loads((cache / "tests.json").read_bytes()))
    known = len(_OUTCOMES)
    yield
    if len(_OUTCOMES) > known and cache.is_dir():
        with suppress(UserError):  # a folder that can't be written can still be read
            write_atomically(cache / "tests.json", json.dumps(dict([*_OUTCOMES.items()][-MOST_KEPT:])))
