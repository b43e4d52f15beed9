"""Errors that are shown to users as a message, with no traceback."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib.util import find_spec

EXTRAS = {
    "video": ("av", "pysubs2", "timm", "torchvision", "transformers"),
    "captions": ("sentence_transformers", "sentencepiece"),
    "speech": ("faster_whisper", "sentence_transformers"),
    "slurm": ("submitit",),
    "tensorboard": ("tensorboard",),
}
MOST_LISTED = 60


class UserError(Exception):
    """A mistake in the input. The message names the cause and the remedy."""


class JobsFailed(Exception):
    """Some jobs failed. The others ran, and are stored."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> UserError:
    """The error for a misspelt name, with the nearest valid one."""
    nearest = get_close_matches(name, sorted(valid), n=1, cutoff=0)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else " There are none to choose from."
    return UserError(f"Unknown {kind} '{name}'.{hint}")


def not_among(owner: object, kind: str, name: object, there: Iterable[object]) -> UserError:
    """The error for something that isn't there, with a list of what is."""
    names = list(map(str, there))
    more = f", and {len(names) - MOST_LISTED} more" * (len(names) > MOST_LISTED)
    listed = ", ".join(names[:MOST_LISTED]) + more
    return UserError(f"{owner} has no {kind} {name!r}. Its {kind}s are: {listed or 'none'}.")


def has_extra(extra: str) -> bool:
    return all(map(find_spec, EXTRAS[extra]))


def require_extra(extra: str, *modules: str, project: str = "vsbench") -> None:
    """Say how to install an extra whose modules are missing. A plugin names its own modules and project."""
    if not all(map(find_spec, modules or EXTRAS[extra])):
        raise UserError(
            f'This needs the {extra} extra. In your {project} clone, run: pip install ".[{extra}]"'
        )


@contextmanager
def user_errors(subject: object, *kinds: type[Exception]) -> Iterator[None]:
    """Turn exceptions of these kinds into a UserError whose message starts with `subject`."""
    try:
        yield
    except kinds as error:
        raise UserError(f"{subject}: {' '.join(str(error).split())}") from error


class DamagedFile(UserError):
    """A stored file is truncated or corrupt."""


def warn(message: str) -> None:
    """Tell the user something on standard error, so that standard output holds only results."""
    print(message, file=sys.stderr, flush=True)
