"""A method's settings under a protocol: what the protocol sets, what the user changes, and sweeps."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from itertools import product
from typing import Any, NamedTuple

from vsbench.api.method import Method
from vsbench.api.protocol import Protocol
from vsbench.core import settings
from vsbench.core.registry import get_task, registry
from vsbench.io.errors import UserError, not_among, unknown
from vsbench.io.files import digest


class Point(NamedTuple):
    """What one row is asked to run."""

    method: Method
    settings: dict[str, Any]
    """As `Request.settings`."""
    sweep: list[dict[str, Any]]
    """Each combination of the values that the row chooses among. With no choice, just an empty one."""
    validates: bool
    """Whether that choice is made on validation labels."""


def _protocol_sweep(method: Method, protocol: Protocol) -> dict[str, list[Any]]:
    """The settings of this method that the protocol tries several values of."""
    is_swept = not protocol.delta.is_fixed and "delta" in settings.names(method)
    return {"delta": sorted(protocol.delta.values)} if is_swept else {}


def protocol_settings(method: Method, protocol: Protocol) -> dict[str, Any]:
    """The settings that the protocol gives the method, in place of the method's own defaults."""
    fixed = {"delta": protocol.delta.values[0]} if "delta" in settings.names(method) else {}
    return fixed | protocol.settings.get(method.name, {})


def departures(method: Method, values: Mapping[str, Any], protocol: Protocol) -> list[str]:
    """The settings that differ from what `run` would use without --set. The default row has none."""
    try:
        plain = settings.resolve(method, protocol_settings(method, protocol))
    except UserError:  # a stored protocol may set what today's method no longer takes
        plain = settings.resolve(method, {})
    differ = [name for name in {**plain, **values} if values.get(name, ...) != plain.get(name, ...)]
    return [name for name in differ if name not in _protocol_sweep(method, protocol)]


def shown_settings(method: Method, values: Mapping[str, Any], protocol: Protocol) -> str:
    """The settings that a row's name shows, as text. Only the default row can have none to show."""
    values = {
        **values,
        **{name: getattr(method.config(), name) for name in _protocol_sweep(method, protocol)},
    }
    return settings.changed(method, values, departures(method, values, protocol))


def grid_points(
    methods: Sequence[Method], protocol: Protocol, values: Mapping[str, Any], choose: str | None = None
) -> list[Point]:
    """One for each method and each point of the grid in `values`, or with `choose` one for each method.

    A setting applies only to the methods that have it.
    """
    known = {name for method in methods for name in settings.names(method)}
    for name in values.keys() - known:
        raise unknown(f"setting of {', '.join(method.name for method in methods)}:", name, known)
    if "delta" in values and not protocol.delta.is_fixed:
        raise UserError(
            f"{protocol.name} chooses delta itself. Drop that setting, or use a fixed-delta protocol."
        )
    if choose not in (None, "validation"):
        raise not_among("--choose", "rule", choose, ["validation"])
    if choose and protocol.delta.rule not in ("fixed", choose):
        raise UserError(
            f"{protocol.name} chooses by its own rule. Drop --choose, or use a fixed-delta protocol."
        )
    for name in protocol.settings.keys() - registry().entries["method"].keys():
        if meant := get_close_matches(name, [method.name for method in methods], cutoff=0.75):
            raise unknown(f"method in the settings of {protocol.name}:", name, meant)
    points = []
    for method in methods:
        if method.task != get_task(protocol.task).method_task:
            raise UserError(
                f"{method.name} is for the {method.task} task, and {protocol.name} for {protocol.task}."
            )
        own, base = settings.names(method), protocol_settings(method, protocol)
        typed = settings.grid(method, {name: value for name, value in values.items() if name in own})
        grid = [settings.resolve(method, base | each) for each in typed]
        points += [
            _point(method, rivals, protocol) for rivals in ([grid] if choose else ([each] for each in grid))
        ]
    if choose and not any(each.sweep[0].keys() & values.keys() for each in points):
        raise UserError("--choose needs a setting with several values, as in --set lr=1e-4,1e-3.")
    return list({digest([each.method.name, each.settings]): each for each in points}.values())


def _point(method: Method, rivals: Sequence[dict[str, Any]], protocol: Protocol) -> Point:
    """The values are put in order, so that how they were typed changes no name and breaks no tie."""
    tried = {name: list({str(each[name]): each[name] for each in rivals}.values()) for name in rivals[0]}
    chosen = {name: sorted(own, key=value_order) for name, own in tried.items() if own[1:]}
    fixed = _protocol_sweep(method, protocol)
    shared = {name: value for name, value in rivals[0].items() if name not in fixed}
    shared |= {name: ",".join(map(str, own)) for name, own in chosen.items()}
    axes = chosen | fixed
    sweep = [dict(zip(axes, each, strict=True)) for each in product(*axes.values())]
    return Point(method, shared, sweep, bool(chosen or (fixed and protocol.delta.rule == "validation")))


def value_order(value: Any) -> tuple[bool, Any]:
    """A sort key that puts numbers first, by size, and then all else as text."""
    return (False, value) if isinstance(value, int | float) else (True, str(value))
