"""A method's settings under a protocol: what the protocol sets, what the user changes, and grids of those."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from vsbench.api.method import Method
from vsbench.api.protocol import Protocol
from vsbench.core import settings
from vsbench.core.registry import get_task, registry
from vsbench.io.errors import UserError, unknown
from vsbench.io.files import digest


def swept_setting(method: Method, protocol: Protocol) -> str | None:
    """The setting of this method that the protocol tries several values of, if there is one."""
    sweep = protocol.sweep
    return sweep.setting if not sweep.is_fixed and sweep.setting in settings.names(method) else None


def protocol_settings(method: Method, protocol: Protocol) -> dict[str, Any]:
    """The settings that the protocol gives the method, in place of the method's own defaults."""
    sweep = protocol.sweep
    fixed = {sweep.setting: sweep.values[0]} if sweep.setting in settings.names(method) else {}
    return fixed | protocol.settings.get(method.name, {})


def departures(method: Method, values: Mapping[str, Any], protocol: Protocol) -> list[str]:
    """The settings that differ from what `run` would use without --set. The default row has none."""
    try:
        plain = settings.resolve(method, protocol_settings(method, protocol))
    except UserError:  # a stored protocol may set what today's method no longer takes
        plain = settings.resolve(method, {})
    differ = [name for name in {**plain, **values} if values.get(name, ...) != plain.get(name, ...)]
    return [name for name in differ if name != swept_setting(method, protocol)]


def shown_settings(method: Method, values: Mapping[str, Any], protocol: Protocol) -> str:
    """The settings that a row's name shows, as text. Only the default row can have none to show."""
    if swept := swept_setting(method, protocol):
        values = {**values, swept: getattr(method.config(), swept)}
    return settings.changed(method, values, departures(method, values, protocol))


def grid_points(
    methods: Sequence[Method], protocol: Protocol, values: Mapping[str, Any]
) -> list[tuple[Method, Any]]:
    """Each method with its full settings, once for each point of the grid in `values`.

    A setting applies only to the methods that have it.
    """
    known = {name for method in methods for name in settings.names(method)}
    for name in values.keys() - known:
        raise unknown(f"setting of {', '.join(method.name for method in methods)}:", name, known)
    if (swept := protocol.sweep.setting) in values and not protocol.sweep.is_fixed:
        raise UserError(
            f"{protocol.name} chooses {swept} itself. Drop that setting, or use a fixed-{swept} protocol."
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
        for point in settings.grid(method, {name: value for name, value in values.items() if name in own}):
            points.append((method, settings.resolve(method, base | point)))
    return list({digest([method.name, resolved]): (method, resolved) for method, resolved in points}.values())
