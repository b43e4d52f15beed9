"""VASNet's settings, with its released code's defaults."""

from dataclasses import dataclass

from vsbench import Method, Rule, hookimpl, lazy, setting


@dataclass(frozen=True)
class VasNetConfig:
    epochs: int = setting(300, "Epochs", ge=0)
    dropout: float = setting(0.5, "Dropout rate", ge=0, lt=1)
    lr: float = setting(5e-5, "Learning rate", gt=0)


@hookimpl
def vsbench_methods() -> list[Method]:
    return [
        Method(
            "vasnet",
            lazy("vsbench_baselines.vasnet:fit"),
            VasNetConfig,
            "VASNet: the supervised reference, which learns from its training videos' labels",
            select=Rule("validation", start=1),
            load=lazy("vsbench_baselines.vasnet:load"),
            supervised=True,
        )
    ]
