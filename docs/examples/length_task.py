"""A whole task in one file: guess how long a clip is from its transcript.

The data is a JSON list of {"text": ..., "seconds": ...}. The last clip is the test item.
"""

import json
from dataclasses import dataclass

import vsbench
from vsbench.io.files import digest


@dataclass(frozen=True)
class Transcript:
    """What a method receives. The label is not in it."""

    text: str


class LengthJudge(vsbench.Judge):
    def __init__(self, path):
        self.seconds = {str(n): clip["seconds"] for n, clip in enumerate(json.loads(path.read_text()))}
        self.digest = digest(self.seconds)

    def case(self, key, prediction):
        return prediction, self.seconds[key]


def closeness(case):
    return 100 * min(case) / max(case)


def dataset(texts):
    items = {str(n): Transcript(text) for n, text in enumerate(texts)}
    *train, test = items
    return vsbench.Dataset(items, [vsbench.Fold(train, [test])], "text", vsbench.NO_BACKBONE)


class Length(vsbench.Task):
    name = "length"
    metrics = (vsbench.Metric("closeness", closeness, "The shorter length, as a percentage of the longer."),)
    stem = "closeness"

    def files(self, protocol, path):
        return [path]

    def load(self, protocol, path):
        return self.training_set(path)

    def training_set(self, path):
        return dataset(clip["text"] for clip in json.loads(path.read_text()))

    def judge(self, protocol, path):
        return LengthJudge(path)

    def accept(self, item, prediction):
        return float(prediction)

    def samples(self):
        return dataset(["Hello there.", ""])


def fit(train, config, context):
    yield vsbench.Checkpoint(lambda transcript: len(transcript.text.split()) / 2)


@vsbench.hookimpl
def vsbench_tasks():
    return [Length()]


@vsbench.hookimpl
def vsbench_methods():
    return [vsbench.Method("words", fit, description="Two words a second", task="length")]
