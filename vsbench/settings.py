"""Checks a method's settings, and expands grids of them."""

import math
from collections.abc import Mapping
from dataclasses import asdict, fields
from functools import cache
from itertools import product
from typing import Annotated, Any, get_type_hints

from pydantic import Field, TypeAdapter, ValidationError

from vsbench.api import Method
from vsbench.errors import UserError, blame, unknown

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
    with blame(f"The settings of {method.name} don't fit together", ValueError):
        return config(**checked)


def resolve(method: Method, values: Mapping[str, Any]) -> dict[str, Any]:
    """Every setting of the method, with its value."""
    return asdict(configure(method, values))


def changed(method: Method, resolved: Mapping[str, Any]) -> str:
    """The settings that differ from the defaults, as they would be typed."""
    defaults = asdict(method.config())
    return " ".join(f"{name}={value}" for name, value in resolved.items() if value != defaults[name])


def grid(values: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Every combination. A list, or text with commas, gives a setting several values."""
    axes = {name: _choices(value) for name, value in values.items()}
    check_job_count(math.prod(map(len, axes.values())))
    return [dict(zip(axes, combination, strict=True)) for combination in product(*axes.values())]


def _choices(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",")]
    return value if isinstance(value, list | tuple | range) else [value]


def check_job_count(count: int) -> None:
    if count > MAX_JOBS:
        raise UserError(
            f"That is {count:,} jobs or more, and the limit is {MAX_JOBS:,}. Ask for fewer at once."
        )
