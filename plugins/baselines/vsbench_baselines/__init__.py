"""The field's baselines, and references that never look at a pixel."""

from vsbench import Method, Rule, hookimpl, lazy
from vsbench_baselines import contrastive, references
from vsbench_baselines.config import CaSumConfig, ContrastiveConfig, DrDsnConfig, SumGanConfig


@hookimpl
def vsbench_methods() -> list[Method]:
    trained = [
        (
            "drdsn",
            "drdsn",
            DrDsnConfig,
            Rule(),
            "DR-DSN: an LSTM, rewarded for diverse, representative frames",
        ),
        (
            "casum",
            "casum",
            CaSumConfig,
            Rule("least", "loss", 20),
            "CA-SUM: block attention, trained on length",
        ),
        ("sumgan-aae", "sumgan", SumGanConfig, Rule(), "SUM-GAN-AAE: an adversarial attention autoencoder"),
    ]
    return [
        Method("random", references.random, description="Uniform noise", reference=True),
        Method("constant", references.constant, description="0.5 everywhere", reference=True),
        Method("position", references.position, description="Distance from the nearer end", reference=True),
        Method("short-shots", references.short_shots, description="Shorter shots first", reference=True),
        Method(
            "contrastive",
            contrastive.fit,
            ContrastiveConfig,
            "Local dissimilarity times global consistency, with no training",
        ),
        *(
            Method(
                name,
                lazy(f"{__name__}.{module}:fit"),
                config,
                description,
                select=rule,
                load=lazy(f"{__name__}.{module}:load"),
            )
            for name, module, config, rule, description in trained
        ),
    ]
