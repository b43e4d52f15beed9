"""Registers trsum, trsum-paper and the explain command."""

from collections.abc import Callable

from vsbench import Method, Rule, hookimpl, lazy
from vsbench_trsum import config
from vsbench_trsum.command import explain


@hookimpl
def vsbench_methods() -> list[Method]:
    return [
        Method(
            "trsum",
            lazy("vsbench_trsum.summarizer:fit"),
            config.TrSumConfig,
            "TR-SUM: a transformer, rewarded by how well a generator rebuilds the video from its choice",
            load=lazy("vsbench_trsum.summarizer:load"),
            trial={"width": 32},
            upgrade=config.upgrade_trsum,
        ),
        Method(
            "trsum-paper",
            lazy("vsbench_trsum.summarizer:fit"),
            config.PaperConfig,
            "TR-SUM as its paper's text reads, which doesn't learn",
            select=Rule("least", "reconstruction"),
            load=lazy("vsbench_trsum.summarizer:load"),
        ),
    ]


@hookimpl
def vsbench_commands() -> list[Callable[..., None]]:
    return [explain]
