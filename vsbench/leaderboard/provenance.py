"""What it takes to repeat a row: its command, and the versions, commit and hardware of its jobs."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from vsbench.store.requests import Request

COLUMNS = ("command", "versions", "commit", "device", "precision")


def row_provenance(request: Request | None, jobs: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    """`jobs` holds each finished job's provenance. Where they differ, a column lists all of their values."""
    if request is None:
        return dict.fromkeys(COLUMNS, "")
    trained = [] if request.imported else jobs
    versions = (f"{name} {version}" for job in trained for name, version in job.get("versions", {}).items())
    return {
        "command": repeat_command(request, jobs),
        "versions": _distinct(versions),
        "commit": _distinct(job.get("commit") for job in trained),
        "device": _distinct(job.get("device", "cpu") for job in trained),
        "precision": _distinct(job.get("precision", request.precision) for job in trained),
    }


def repeat_command(request: Request, jobs: Sequence[Mapping[str, Any]], keep_weights: bool = False) -> str:
    """The command that asks for this row alone, or the Python call if its method is in no plugin."""
    if not request.origin:  # version 0.1.0 recorded only what was typed
        return _distinct((shlex.join(job.get("command", ())) for job in jobs), "; ")
    options: dict[str, Any] = {**request.origin, "data": request.data}
    if request.imported:
        options |= {} if request.labels == "none" else {"labels": request.labels}
        words = _words({"name": request.method} | options) + ["--query"] * ("query" in request.raw_inputs)
        return shlex.join(["vsbench", "score", *request.read_from, *words])

    options["seeds"] = 1 + max(job.seed for job in request.jobs)
    if len(folds := sorted({job.fold for job in request.jobs})) < len(request.tests):
        options["folds"] = folds
    if request.precision != "auto":
        options["precision"] = request.precision
    shown = {name: value for name, value in request.settings.items() if f" {name}=" in f" {request.changed}"}
    shown |= request.chosen_settings
    options |= {"choose": request.choice_rule} if request.chosen_settings else {}
    streams = {name: each.path for name, each in request.streams.items()}
    if request.script is not None:
        options |= {"streams": streams} if streams else {}
        options |= {option[2:]: value for option, value in request.extra_options if option != "--stream"}
        options |= ({"settings": shown} if shown else {}) | ({"keep_weights": True} if keep_weights else {})
        arguments = ", ".join(f"{name}={value!r}" for name, value in options.items())
        return f"vsbench.run(Method({request.method!r}, ...), {arguments})"
    pairs = [(name, each) for name in shown for each in request.chosen_settings.get(name, [shown[name]])]
    settings = [word for name, value in pairs for word in ("--set", f"{name}={value}")]
    settings += [word for pair in request.extra_options for word in pair]
    flags = ["--keep-weights"] * keep_weights
    return shlex.join(["vsbench", "run", request.method, *_words(options), *settings, *flags])


def _words(options: Mapping[str, Any]) -> list[str]:
    texts = {name: ",".join(map(str, v)) if isinstance(v, list) else str(v) for name, v in options.items()}
    return [word for name, text in texts.items() for word in (f"--{name}", text)]


def _distinct(values: Iterable[str | None], separator: str = ", ") -> str:
    return separator.join(sorted(set(filter(None, values))))
