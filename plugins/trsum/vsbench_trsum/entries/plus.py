"""Registers trsum-plus."""

from vsbench import Method, hookimpl, lazy
from vsbench_trsum.plus.config import PlusConfig, upgrade


@hookimpl
def vsbench_methods() -> list[Method]:
    return [
        Method(
            "trsum-plus",
            lazy("vsbench_trsum.plus.training:fit"),
            PlusConfig,
            "Learns what the frames look like that are hard to predict and specific to their video",
            load=lazy("vsbench_trsum.plus.training:load"),
            upgrade=upgrade,
            optional_streams=("text",),
            deterministic=True,
        ),
    ]
