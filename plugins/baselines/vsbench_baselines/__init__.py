"""The field's baselines, and references that never look at a pixel."""

from vsbench import Method, Rule, hookimpl, lazy
from vsbench_baselines import config, contrastive, gan, references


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
            "early", references.early, description="Earlier steps first", reference=True, deterministic=True
        ),
        Method(
            "blind",
            references.blind,
            description="position and short-shots together",
            reference=True,
            deterministic=True,
        ),
        Method(
            "contrastive",
            contrastive.fit,
            config.ContrastiveConfig,
            "Local dissimilarity times global consistency, with no training",
            deterministic=True,
        ),
        Method(
            "drdsn",
            lazy("vsbench_baselines.drdsn:fit"),
            config.DrDsnConfig,
            "DR-DSN: an LSTM, rewarded for diverse, representative frames",
            load=lazy("vsbench_baselines.drdsn:load"),
        ),
        Method(
            "sum-ind",
            lazy("vsbench_baselines.sumind:fit"),
            config.SumIndConfig,
            "SUM-Ind: independently recurrent units, also rewarded for a frame in each shot",
            load=lazy("vsbench_baselines.sumind:load"),
            trial={"hidden": 16},
        ),
        Method(
            "casum",
            lazy("vsbench_baselines.casum:fit"),
            config.CaSumConfig,
            "CA-SUM: block attention, trained on length",
            select=Rule("least", "loss", 21),
            load=lazy("vsbench_baselines.casum:load"),
            upgrade=config.upgrade_casum,
        ),
        Method(
            "segsum",
            lazy("vsbench_baselines.segsum:fit"),
            config.SegSumConfig,
            "SegSum: CA-SUM over shots",
            load=lazy("vsbench_baselines.segsum:load"),
        ),
        *gan.METHODS,
        Method(
            "vasnet",
            lazy("vsbench_baselines.vasnet:fit"),
            config.VasNetConfig,
            "VASNet: the supervised reference, which learns from its training videos' labels",
            select=Rule("validation", start=1),
            load=lazy("vsbench_baselines.vasnet:load"),
            supervised=True,
        ),
    ]
