"""A mangled file is read, or refused with a message. It never gives a traceback."""

import json
import random
import re
from pathlib import Path

import h5py
import numpy as np
import pytest
import yaml

import vsbench
from groups import annotation_rows, random_group, write_groups

JUNK = [
    *(each.encode() for each in ("[]", "{}", "null", "[[1], 2]", '{"score": {}}', "1e999", "NaN", "9" * 400)),
    *(bytes([each]) for each in b"\0\xff\t\n\"'/,:-*&![{"),
    b"",
    b"[" * 2000,
]


def mangled(content, rng):
    for _ in range(rng.randint(1, 3)):
        start, end = rng.choice([each.span() for each in re.finditer(rb"\w+|\[[^][]*\]|\n|$", content)])
        head, tail, junk = content[:start], content[end:], rng.choice(JUNK)
        swapped = head + junk + tail
        overwritten = head + junk[:8] + content[start + len(junk[:8]) :]
        content = rng.choice([swapped, swapped, overwritten, overwritten, head, content + tail])
    return content


@pytest.fixture
def samples():
    """One good file for each reader."""
    rng = np.random.default_rng(0)
    groups = {f"video_{n}": random_group(rng, 50 + 10 * n) for n in (1, 2)}
    liking = {key: group.pop("user_scores") for key, group in groups.items()}
    scores = {key: rng.random(len(group["picks"])).round(1) for key, group in groups.items()}
    split = [{"train_keys": ["d.h5/video_1"], "test_keys": ["d.h5/video_2"]}]
    write_groups("d.h5", groups)
    texts = {
        "p.toml": 'data = "d.h5"\nfolds = 2',
        "split.json": json.dumps(split),
        "split.yml": yaml.dump(split),
        "split.txt": "d/split0/video_1/video_2\n",
        "scores.json": json.dumps({key: each.tolist() for key, each in scores.items()}),
        "ydata-anno.tsv": annotation_rows(liking),
    }
    for name, text in texts.items():
        Path(name).write_text(text)
    np.savez_compressed("scores.npz", **scores)
    write_groups("scores.h5", {f"d.h5/{key}": {"score": each} for key, each in scores.items()})
    with h5py.File("sample.mat", "w") as file:
        for name, arrays in {
            "user_anno": liking.values(),
            "video": [[*key.encode()] for key in liking],
        }.items():
            references = [file.create_dataset(f"{name}{n}", data=each).ref for n, each in enumerate(arrays)]
            file.create_dataset(f"tvsum50/{name}", data=references, dtype=h5py.ref_dtype)


@pytest.mark.parametrize(
    "name",
    [
        "split.json",
        "split.yml",
        "split.txt",
        "scores.json",
        "scores.npz",
        "scores.h5",
        "ydata-anno.tsv",
        "sample.mat",
    ],
)
def test_mangled_files(samples, name):
    good, rng, refusals = Path(name).read_bytes(), random.Random(0), 0
    path = Path(name.replace("sample", "ydata-tvsum50"))

    def read(content):
        path.write_bytes(content)
        splits = path if name.startswith("split") else None
        scores = path if name.startswith("scores") else Path("scores.json")
        vsbench.score(scores, "theirs", "p.toml", splits=splits)

    read(good)
    for _ in range(100):
        try:
            read(mangled(good, rng))
        except vsbench.UserError:
            refusals += 1
    assert refusals >= 20
