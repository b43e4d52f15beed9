"""trsum-plus, which needs no torch."""

from vsbench import Method, lazy
from vsbench_trsum.plus.config import PlusConfig

METHODS = [
    Method(
        "trsum-plus",
        lazy("vsbench_trsum.plus.training:fit"),
        PlusConfig,
        "Learns what frames look like that their neighbours can't rebuild",
        load=lazy("vsbench_trsum.plus.training:load"),
        deterministic=True,
    ),
]
