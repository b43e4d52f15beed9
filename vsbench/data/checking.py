"""Everything that is wrong with a dataset's file, at once."""

from pathlib import Path

from vsbench.data.catalog import CATALOG
from vsbench.data.labels import read_labels
from vsbench.data.locate import dataset_file
from vsbench.data.origins import dataset_in
from vsbench.data.videos import read_videos
from vsbench.errors import UserError
from vsbench.metrics.summary import no_fit
from vsbench.protocol import Protocol


def check_dataset(path: Path) -> tuple[list[str], list[str]]:
    """The problems, which `run` would refuse, and notes on things that it would accept."""
    source = read_videos(dataset_file("", path))
    labels = read_labels(source)
    notes = [
        f"{source.path} holds {len(source.index.groups)} videos{', which are synthetic' * source.synthetic}."
    ]
    if source.index.dataset:
        notes.append(f"They are from {CATALOG[source.index.dataset].title}.")
    try:
        read_videos(source.path, source.index.dataset or dataset_in(source.path.name))
    except UserError as error:
        notes.append(f"The standard protocols would refuse it. {error}")
    for fields in dict.fromkeys(map(tuple, source.lacks.values())):
        keys = [key for key, lacking in source.lacks.items() if tuple(lacking) == fields]
        notes.append(f"For training only, as they lack `{'`, `'.join(fields)}`: {', '.join(keys)}.")
    budget = Protocol(name="").budget
    for key, video in source.videos.items():
        if key not in source.lacks:
            notes += no_fit(key, video.shot_lengths, budget)
    return source.problems + labels.problems, notes + labels.notes
