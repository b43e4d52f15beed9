"""`vsbench methods` and `vsbench protocols`: what is installed."""

from vsbench.api.method import Method
from vsbench.api.protocol import Protocol
from vsbench.core.protocol_loader import built_in, load_protocol
from vsbench.core.registry import all_methods, get_method


def methods(name: str | None = None) -> dict[str, Method]:
    """Every installed method by its name, or just the one that is named."""
    return {each.name: each for each in ([get_method(name)] if name else all_methods())}


def protocols(name: str | None = None) -> dict[str, Protocol]:
    """Every installed protocol by its name, or just the protocol or file that is named."""
    return {each: load_protocol(each) for each in ([name] if name else built_in())}
