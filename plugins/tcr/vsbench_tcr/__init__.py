"""Titles and covers: a second task, with TCR and its Lead and Bert2Bert baselines."""

from collections.abc import Callable

from vsbench import Method, Task, hookimpl, lazy
from vsbench_tcr import lead
from vsbench_tcr.command import title
from vsbench_tcr.config import ModelConfig, TcrConfig, upgrade
from vsbench_tcr.task import Titles


@hookimpl
def vsbench_tasks() -> list[Task]:
    return [Titles()]


@hookimpl
def vsbench_methods() -> list[Method]:
    return [
        Method(
            "lead",
            lead.fit,
            lead.Config,
            "The transcript's first sentences",
            reference=True,
            task="titles",
            deterministic=True,
        ),
        Method(
            "tcr",
            lazy("vsbench_tcr.rounds:fit"),
            TcrConfig,
            "TCR: a BERT that writes a title and picks a cover, with attention refinement",
            load=lazy("vsbench_tcr.rounds:load"),
            task="titles",
            trial={"model": "tiny", "epochs": 2, "max_title": 8, "threshold": -1, "keep_rounds": "all"},
            upgrade=upgrade,
            supervised=True,
        ),
        Method(
            "bert2bert",
            lazy("vsbench_tcr.bert2bert:fit"),
            ModelConfig,
            "A BERT encoder and a BERT decoder that write a title",
            load=lazy("vsbench_tcr.bert2bert:load"),
            task="titles",
            trial={"model": "tiny", "epochs": 2, "max_title": 8},
            supervised=True,
        ),
    ]


@hookimpl
def vsbench_commands() -> list[Callable[..., None]]:
    return [title]
