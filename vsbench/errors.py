"""Errors that are shown to users as a message, with no traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib.util import find_spec

EXTRAS = {
    "video": ("av", "timm", "torchvision"),
    "titles": ("transformers", "rouge_score", "pysubs2", "regex", "webvtt"),
    "slurm": ("submitit",),
}


class UserError(Exception):
    """A mistake in the input. The message names the cause and the remedy."""


class JobsFailed(Exception):
    """Some jobs failed. The others ran, and are stored."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> UserError:
    """The error for a misspelt name, with the nearest valid one."""
    nearest = get_close_matches(name, sorted(valid), n=1, cutoff=0)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else " There are none to choose from."
    return UserError(f"Unknown {kind} '{name}'.{hint}")


def require_extra(extra: str) -> None:
    if not all(find_spec(module) for module in EXTRAS[extra]):
        raise UserError(f'This needs the {extra} extra. In your vsbench clone, run: pip install ".[{extra}]"')


@contextmanager
def blame(subject: object, *kinds: type[Exception]) -> Iterator[None]:
    """Turn a library's complaint about an input into a UserError that names the input."""
    try:
        yield
    except kinds as error:
        raise UserError(f"{subject}: {' '.join(str(error).split())}") from error
