"""Synthetic talks in which one planted sentence and one planted frame determine the title."""

import io
import json
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np

from vsbench import Dataset, Fold
from vsbench.io.arrays import unit_length
from vsbench.io.files import cache_folder, write_atomically
from vsbench_tcr.item import Talk

TOPICS = ("rivers", "engines", "gardens", "planets", "bridges", "markets", "forests", "violins")
PLACES = ("winter", "summer", "cities", "deserts")
FILLER = ("so", "well", "then", "we", "you", "see", "look", "again", "next", "slide", "here", "now")
DIM = 16


def planted(rng: np.random.Generator) -> tuple[Talk, int, int]:
    """A talk, with the indices of its telling sentence and its telling frame."""
    topic, place = rng.choice(TOPICS), rng.integers(len(PLACES))
    sentence, frame = rng.integers(6, size=2).tolist()
    sentences = [" ".join(rng.choice(FILLER, 3)) for _ in range(6)]
    sentences[sentence] = f"all about {topic}"
    frames = rng.random((6, DIM)) * (np.arange(DIM) >= len(PLACES))
    frames[frame, place] = 4
    return Talk(tuple(sentences), (), unit_length(frames), f"{topic} in {PLACES[place]}"), sentence, frame


def write_demo(folder: Path, train: int = 320, others: int = 40) -> None:
    rng, buffer = np.random.default_rng(0), io.BytesIO()
    with h5py.File(buffer, "w") as file:
        file.attrs["backbone"] = "synthetic"
        for part, count in (("train", train), ("val", others), ("test", others)):
            lines = []
            for number in range(count):
                talk, _, cover = planted(rng)
                file[name := f"{part}-{number}"] = talk.frames
                line = {"id": name, "title": talk.title, "sentences": talk.sentences, "cover_index": cover}
                lines.append(line)
            write_atomically(folder / f"{part}.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    write_atomically(folder / "features.h5", buffer.getvalue())


def demo_folder() -> Path:
    folder = cache_folder() / "titles-demo-1"
    if not (folder / "features.h5").exists():  # which is written last
        write_demo(folder)
    return folder


def samples() -> Dataset:
    rng = np.random.default_rng(0)
    usual = {f"talk {number}": planted(rng)[0] for number in range(8)}
    first = usual["talk 0"]
    awkward = {
        "a talk with no transcript": replace(first, sentences=()),
        "a talk with no frames": replace(first, frames=None),
        "a talk with nothing": Talk(("",), title=""),
        "a very long talk": Talk(
            first.sentences * 500, ("slide text",) * 90, np.eye(90, DIM, dtype="f"), "a " * 99
        ),
    }
    tested = {"a talk": first, **awkward}
    test = {f"{name}, untitled": replace(talk, title=None) for name, talk in tested.items()}
    fold = Fold([*usual, *awkward], list(test), list(awkward))
    return Dataset(usual | awkward | test, [fold], "synthetic", synthetic=True)
