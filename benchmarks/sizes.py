"""Each command and Python verb on a small input and on large ones: synthetic datasets, and a looped clip."""

import argparse
import tempfile
import timeit
from functools import partial
from pathlib import Path

import h5py
import numpy as np

import vsbench
from benchmarks.long_video import long_video
from benchmarks.timing import measure
from vsbench.media import DEFAULT_BACKBONE
from vsbench.media.decode import Clip
from vsbench.summarization.datasets.demo import write_demo
from vsbench.summarization.datasets.features import read_videos
from vsbench_tcr.demo import demo_folder

SHORT_TRSUM = ["--set=width=128", "--set=generator_epochs=1", "--set=epochs=1"]


def command(name: str, *words: object) -> None:
    measure(f"  {name}", "-m", "vsbench", *name.split(), *words)


def dataset(folder: Path, videos: int, steps: int) -> None:
    print(f"{videos} videos of about {steps} steps")
    folder.mkdir()
    data, protocol, theirs = folder / "own.h5", folder / "own.toml", folder / "theirs.npz"
    write_demo(data, videos, round(steps / 12.5), 512)  # it adds a quarter more shots, of 10 steps each
    protocol.write_text('data = "own.h5"\nfolds = 2\nseeds = 1\n')
    rng = np.random.default_rng(0)
    scores = {key: rng.random(video.steps) for key, video in read_videos(data).videos.items()}
    np.savez(theirs, **scores)

    where = ["--protocol", protocol, "--runs", folder / "commands"]
    command("data check", data)
    command("run trsum-plus", *where)
    command("run trsum", *where, *SHORT_TRSUM)
    command("score", theirs, "--name=theirs", *where)
    command("compare", *where)
    command("compare --out", folder / "board.html", *where)
    command("train trsum-plus", "--data", data, "--out", folder / "model.safetensors")
    runs = folder / "verbs"
    for name, verb in {
        "run": partial(vsbench.run, "trsum-plus", protocol, runs=runs),
        "score": partial(vsbench.score, theirs, "theirs", protocol, runs=runs),
        "compare": partial(vsbench.compare, runs=runs),
        "evaluate": partial(vsbench.evaluate, scores, protocol),
    }.items():
        data.touch()  # so that each verb's first call reads the file
        first, again = timeit.repeat(verb, number=1, repeat=2)
        print(f"{'  vsbench.' + name:<56} {first:7.2f} s, then {again:.2f} s", flush=True)


def titler(folder: Path) -> Path:
    """A tiny TCR that takes the default backbone's frames. Its titles mean nothing."""
    for part in ("train", "val"):
        (folder / f"{part}.jsonl").write_bytes((demo_folder() / f"{part}.jsonl").read_bytes())
    with h5py.File(demo_folder() / "features.h5") as old, h5py.File(folder / "features.h5", "w") as new:
        new.attrs["backbone"] = DEFAULT_BACKBONE
        for key, frames in old.items():
            new[key] = np.resize(frames, (len(frames), 512))
    model = folder / "tcr.safetensors"
    command("train tcr", "--data", folder, "--out", model, "--set=model=tiny", "--set=epochs=1")
    return model


def video(path: Path, folder: Path, model: Path) -> None:
    print(f"A video of {Clip.open(path).duration:.0f} s")
    command("summarize", path, "--out", folder / "summary.mp4")
    command("data extract", path, "--out", folder / f"{path.stem}.h5")
    command("title", path, "--model", model, "--cover", folder / "cover.jpg")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clip", type=Path, help="time the video commands instead, on this short video")
    clip = parser.parse_args().clip
    with tempfile.TemporaryDirectory() as name:
        if clip:
            model, looped = titler(Path(name)), Path(name, "looped.mp4")
            long_video(Clip.open(clip), 5, looped)
            for path in (clip, looped):
                video(path, Path(name), model)
        else:
            for size in ((20, 500), (200, 500), (20, 5000)):
                dataset(Path(name, str(size)), *size)
