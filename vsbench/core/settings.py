"""Checks a method's settings, and expands grids of them."""

import math
import os
from collections.abc import Collection, Mapping
from dataclasses import asdict, fields
from functools import cache
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

from pydantic import Field, TypeAdapter, ValidationError

from vsbench.api.method import INPUTS, Method
from vsbench.io.errors import UserError, unknown, user_errors

MAX_JOBS = 10_000


def names(method: Method) -> list[str]:
    return [field.name for field in fields(method.config)]


@cache
def _adapters(config: Any) -> dict[str, TypeAdapter[Any]]:
    types, adapters = get_type_hints(config), {}
    for field in fields(config):
        bounds: Any = {key: field.metadata[key] for key in ("ge", "gt", "le", "lt") if key in field.metadata}
        bounded: Any = Annotated[types[field.name], Field(**bounds)]
        adapters[field.name] = TypeAdapter(bounded)
    return adapters


def configure(method: Method, values: Mapping[str, Any]) -> Any:
    """The method's config, with `values` converted to each field's type and checked against its bounds."""
    config: Any = method.config  # mypy doubts that a class is hashable
    adapters, checked = _adapters(config), {}
    for name, value in values.items():
        if name not in adapters:
            raise unknown(f"{method.name} setting", name, adapters)
        try:
            checked[name] = adapters[name].validate_python(value)
        except ValidationError as error:
            raise UserError(
                f"{name}={value} won't do for {method.name}: {error.errors()[0]['msg']}."
            ) from None
        if isinstance(checked[name], float) and not math.isfinite(checked[name]):
            raise UserError(f"{name}={value} won't do for {method.name}: it must be finite.")
    with user_errors(f"The settings of {method.name} don't fit together", ValueError):
        return config(**checked)


def resolve(method: Method, values: Mapping[str, Any]) -> dict[str, Any]:
    """Every setting of the method, with its value."""
    return _plain(configure(method, values))


def _plain(config: Any) -> dict[str, Any]:
    return {name: str(value) if isinstance(value, Path) else value for name, value in asdict(config).items()}


def changed(method: Method, values: Mapping[str, Any], also: Collection[str] = ()) -> str:
    """The settings that differ from the defaults, and those in `also`, as text such as "layers=6 heads=4".

    A stored run may hold a setting that the method no longer has. It may also lack a setting that was added
    later, which shows as `name=?`.
    """
    defaults = _plain(method.config())
    return " ".join(
        f"{name}={values.get(name, '?')}"
        for name in {**defaults, **values}
        if name in also or name not in defaults.keys() & values.keys() or values[name] != defaults[name]
    )


def named_files(method: Method, resolved: Mapping[str, Any]) -> list[Path]:
    """The files and folders that settings name. Text such as "." or "/" is taken as text."""
    types = get_type_hints(method.config)
    paths = [
        Path(os.path.expanduser(value)).absolute()  # noqa: PTH111  (pathlib raises on some text)
        for field in fields(method.config)
        if isinstance(value := resolved.get(field.name), str)
        and not (field.metadata.get("output") or get_origin(types[field.name]) is Literal)
    ]
    return [each for each in paths if os.path.exists(each) and not Path.cwd().is_relative_to(each.resolve())]  # noqa: PTH110


def output_paths(method: Method, resolved: Mapping[str, Any]) -> list[Path]:
    """Those that settings name for the method to write to."""
    values = [resolved.get(field.name) for field in fields(method.config) if field.metadata.get("output")]
    paths = [Path(os.path.expanduser(str(each))).absolute() for each in values if each]  # noqa: PTH111
    return [each for each in paths if not Path.cwd().is_relative_to(each)]


def unused_streams(methods: Collection[Method], given: Mapping[str, Any]) -> list[str]:
    """The given streams that no method declares. If a method is also left without one, a name is misspelt."""
    declared = {name for method in methods for name in (*method.streams, *method.optional_streams)}
    unused = [name for name in given if name not in declared]
    if unused and (wanted := declared - given.keys()):
        raise unknown("stream", unused[0], wanted)
    for method in methods:
        method.streams_from(given)
    return unused


def unused_inputs(methods: Collection[Method], given: Mapping[str, Any]) -> list[str]:
    """The options, such as --videos, whose raw input no method gets. A method that lacks one is refused."""
    used = {name for method in methods for name in method.inputs_from(given)}
    return [INPUTS[name] for name in given if name not in used and INPUTS[name]]


def grid(method: Method, values: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Every combination of the values. A list gives several, and so do commas, except in free text."""
    types = get_type_hints(method.config)
    axes = {name: _choices(value, types[name]) for name, value in values.items()}
    check_job_count(math.prod(map(len, axes.values())))
    return [dict(zip(axes, combination, strict=True)) for combination in product(*axes.values())]


def _choices(value: Any, kind: Any) -> list[Any]:
    if isinstance(value, list | tuple | range):
        check_job_count(len(value))
        return [choice for each in value for choice in _choices(each, kind)]
    if isinstance(value, str) and not {kind, *get_args(kind)} & {str, Path}:
        return [part.strip() for part in value.split(",")]
    return [value]


def check_job_count(count: int) -> None:
    if count > MAX_JOBS:
        raise UserError(
            f"That is {count:,} jobs or more, and the limit is {MAX_JOBS:,}. Ask for fewer at once."
        )
