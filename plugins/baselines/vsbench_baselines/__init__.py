"""The field's baselines, and references that never look at a pixel."""

from vsbench import Method, Rule, hookimpl, lazy
from vsbench_baselines import contrastive, gan, references
from vsbench_baselines.config import CaSumConfig, ContrastiveConfig, DrDsnConfig


@hookimpl
def vsbench_methods() -> list[Method]:
    return [
        Method("random", references.random, description="Uniform noise", reference=True),
        Method(
            "constant", references.constant, description="0.5 everywhere", reference=True, deterministic=True
        ),
        Method(
            "position",
            references.position,
            description="Distance from the nearer end",
            reference=True,
            deterministic=True,
        ),
        Method(
            "short-shots",
            references.short_shots,
            description="Shorter shots first",
            reference=True,
            deterministic=True,
        ),
        Method(
            "contrastive",
            contrastive.fit,
            ContrastiveConfig,
            "Local dissimilarity times global consistency, with no training",
            deterministic=True,
        ),
        Method(
            "drdsn",
            lazy("vsbench_baselines.drdsn:fit"),
            DrDsnConfig,
            "DR-DSN: an LSTM, rewarded for diverse, representative frames",
            load=lazy("vsbench_baselines.drdsn:load"),
        ),
        Method(
            "casum",
            lazy("vsbench_baselines.casum:fit"),
            CaSumConfig,
            "CA-SUM: block attention, trained on length",
            select=Rule("least", "loss", 20),
            load=lazy("vsbench_baselines.casum:load"),
        ),
        *gan.METHODS,
    ]
