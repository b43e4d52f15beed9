"""Lead-N: the first sentences are the title, and the first frame is the cover."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from vsbench import Checkpoint, Context, setting
from vsbench_tcr.item import Talk


@dataclass(frozen=True)
class Config:
    sentences: int = setting(3, "How many sentences", ge=1)


def fit(train: Sequence[Talk], config: Config, context: Context) -> Iterator[Checkpoint]:
    def predict(talk: Talk) -> dict[str, Any]:
        title = " ".join(talk.sentences[: config.sentences])
        return {"title": title, "cover": None if talk.frames is None else 0}

    yield Checkpoint(predict)
