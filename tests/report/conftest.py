import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import vsbench
from vsbench.summarization.datasets.demo import write_demo
from vsbench.summarization.datasets.features import read_videos

NAMES = [
    "=1+1",
    "@x",
    "<img src=x onerror=alert(1)>",
    r"[a] & 5% $x^_^$ #{~\input|*}",
    "Müller ð 摘要",
    "_" + "W" * 60,
]


@pytest.fixture(scope="session")
def names():
    """Row names that a careless export would read as markup, or that are hard to fit."""
    return NAMES


@pytest.fixture(scope="session")
def results(tmp_path_factory, _own_cache):
    """A folder with `runs`: two synthetic datasets, with a trained method and imported rows on the first."""
    folder = tmp_path_factory.mktemp("results")
    for seed, name in enumerate(["own", "other"]):
        write_demo(folder / f"{name}.h5", videos=8 - 4 * seed, shots=14, dim=8, seed=seed)
        (folder / f"{name}.toml").write_text(f'data = "{name}.h5"\nfolds = 2\nseeds = {2 - seed}\n')
    where = {"protocol": folder / "own.toml", "runs": folder / "runs"}
    vsbench.run("trsum-plus", **where, jobs=1)
    vsbench.run("contrastive", folder / "other.toml", runs=folder / "runs", jobs=1)
    videos, random = read_videos(folder / "own.h5").videos, np.random.default_rng(0)
    for name in NAMES:
        scores = {key: (9 * random.random(video.steps) - 2).tolist() for key, video in videos.items()}
        (folder / "scores.json").write_text(json.dumps(scores))
        vsbench.score(folder / "scores.json", name, **where)
    vsbench.compare(runs=folder / "runs")
    return folder


@pytest.fixture
def latex():
    """Compiles a .tex file alone and inside a two-column paper. Returns the paper's text and log."""
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("pdflatex or pdftotext is not installed")

    def compile_both(name, packages):
        head = rf"\documentclass[twocolumn]{{article}}\usepackage{{{packages}}}"
        Path("paper.tex").write_text(rf"{head}\begin{{document}}\input{{{name}}}The end\end{{document}}")
        for each in (name, "paper"):
            command = ["pdflatex", "-halt-on-error", each]
            done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False)
            assert done.returncode == 0, done.stdout[-900:]
        text = subprocess.check_output(["pdftotext", "paper.pdf", "-"], text=True)
        assert "The end" in text
        return text, done.stdout.decode(errors="replace")

    return compile_both
