"""RS-SUM (Abbasi and Saeedi, 2023), as its released code has it."""

from vsbench import Method, lazy
from vsbench_trsum.rssum.config import RsSumConfig, upgrade

METHODS = [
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
