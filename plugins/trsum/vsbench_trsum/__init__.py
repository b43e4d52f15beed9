"""Summarizers that learn from reconstruction. Each loads torch only when it runs."""

from collections.abc import Callable

from vsbench import Method, Rule, hookimpl, lazy
from vsbench_trsum import config, plus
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
        *plus.METHODS,
        Method(
            "rssum",
            lazy("vsbench_trsum.rssum:fit"),
            config.with_defaults(config.RsSumConfig, config.RSSUM),
            "RS-SUM: frames matter if a generator rebuilds the video better when it sees them",
            load=lazy("vsbench_trsum.rssum:load"),
            trial={"width": 32},
            upgrade=config.upgrade_rssum,
        ),
    ]


@hookimpl
def vsbench_commands() -> list[Callable[..., None]]:
    return [explain]
