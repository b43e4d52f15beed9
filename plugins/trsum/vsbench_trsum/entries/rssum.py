"""Registers rssum."""

from vsbench import Method, hookimpl, lazy
from vsbench_trsum.rssum.config import RsSumConfig, upgrade


@hookimpl
def vsbench_methods() -> list[Method]:
    return [
        Method(
            "rssum",
            lazy("vsbench_trsum.rssum.training:fit"),
            RsSumConfig,
            "RS-SUM: frames matter if a generator rebuilds the others better when it sees them",
            load=lazy("vsbench_trsum.rssum.scoring:load"),
            trial={"width": 32, "passes": 5},
            upgrade=upgrade,
        ),
    ]
