"""Finds everything that is wrong with a dataset's file, at once."""

from pathlib import Path

from vsbench.api.protocol import Protocol
from vsbench.io.errors import UserError
from vsbench.summarization.datasets.catalog import CATALOG
from vsbench.summarization.datasets.features import read_videos
from vsbench.summarization.datasets.labels import LabelReader
from vsbench.summarization.datasets.locate import dataset_file
from vsbench.summarization.datasets.origins import dataset_in
from vsbench.summarization.metrics.knapsack import budget_notes


def problems_and_notes(path: Path) -> tuple[list[str], list[str]]:
    source = read_videos(dataset_file("", path))
    labels = LabelReader(source)
    unscored = [key for key, each in labels.read(source.index.groups) if each.gtscore is None]
    synthetic = ", which are synthetic" if source.synthetic else ""
    notes = [f"{source.path} holds {len(source.index.groups)} videos{synthetic}."]
    notes += filter(None, [source.no_features])
    if source.index.dataset:
        notes.append(f"They are from {CATALOG[source.index.dataset].title}.")
    try:
        read_videos(source.path, source.index.dataset or dataset_in(source.path.name))
    except UserError as error:
        notes.append(f"The standard protocols would refuse it. {error}")
    for fields in dict.fromkeys(map(tuple, source.lacks.values())):
        keys = [key for key, lacking in source.lacks.items() if tuple(lacking) == fields]
        notes.append(f"For training only, as they lack `{'`, `'.join(fields)}`: {', '.join(keys)}.")
    if unscored:
        notes.append(
            f"mAP and supervised methods need `gtscore`, one number per step, which {unscored[0]} lacks."
        )
    budget = Protocol(name="").budget
    for key, video in source.videos.items():
        if key not in source.lacks:
            notes += budget_notes(key, video.shot_lengths, budget)
    twice = [
        f"{other}: it is a copy of {one}, so no fold may test one and train on the other"
        for one, other in source.copies
    ]
    return source.problems + twice + labels.problems, notes + labels.notes
