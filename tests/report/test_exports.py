import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import vsbench
from vsbench.summarization.datasets.features import read_videos

NAMES = ["=1+1", "@x", "<img src=x onerror=alert(1)>", r"[a] & 5% $x^_^$ #{~\input|*}", "Müller ð 摘要"]


@pytest.fixture
def board(own):
    videos = read_videos(Path("own.h5")).videos
    Path("scores.json").write_text(
        json.dumps({key: list(range(video.steps)) for key, video in videos.items()})
    )
    for name in NAMES:
        vsbench.score("scores.json", name, own)
    vsbench.run("trsum-plus", own)

    def export(suffix, **options):
        vsbench.compare(out=f"board.{suffix}", **options)
        return Path(f"board.{suffix}").read_text()

    return export


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def test_csv_json_and_markdown(board):
    board("csv")
    table, records = pd.read_csv("board.csv"), json.loads(board("json"))
    promised = "method protocol settings features seeds folds uses_test_labels f_score f_sd f_shifted"
    assert {*promised.split(), "f_oracle", "tau", "rho", "train_seconds"} <= set(table.columns)
    assert [row["f_score"] for row in records] == vsbench.compare().f_score.tolist()
    assert table.f_score.tolist() == pytest.approx([row["f_score"] for row in records], rel=1e-14)
    assert set(NAMES) <= {row["method"] for row in records}
    assert {"'=1+1", "'@x", *NAMES[2:]} <= set(table.method)

    markdown = board("md")
    assert "<img" not in markdown
    first = markdown.split("\n\n")[1].splitlines()
    assert len({len(re.findall(r"(?<!\\)\|", line)) for line in first}) == 1


@needs("pdflatex")
def test_latex_compiles_alone_and_as_an_input(board):
    assert r"\toprule" in board("tex", per_video=True)
    Path("paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{board}\end{document}"
    )
    for name in ("board", "paper"):
        done = subprocess.run(
            ["pdflatex", "-halt-on-error", name], capture_output=True, stdin=subprocess.DEVNULL, check=False
        )
        assert done.returncode == 0, done.stdout[-900:]


@needs("chromium")
def test_the_page_is_self_contained_and_sorts(board, tmp_path):
    page = board("html")
    assert not re.search(r'(src|href)="(?!data:)', page)
    assert page.count('alt="Scores, shots and summaries"') == 6
    assert "tail volatility" in page
    probe = """<script>
        const table = document.querySelector("table");
        const seen = {injected: document.querySelectorAll("td *").length};
        for (const turn of ["down", "up"]) {
            table.querySelectorAll("th")[2].click();
            seen[turn] = [...table.tBodies[0].rows].map(row => +row.cells[2].textContent);
        }
        seen.drawn = [...document.images].length;
        document.title = JSON.stringify(seen);
    </script>"""
    Path("probe.html").write_text(page.replace("</body>", probe + "</body>"))
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update"
    flags += f" disable-sync dump-dom user-data-dir={tmp_path}/profile" + " no-sandbox" * (os.geteuid() == 0)
    command = ["chromium", *(f"--{flag}" for flag in flags.split()), (tmp_path / "probe.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    seen = json.loads(re.search("<title>(.*)</title>", dom)[1])
    assert (seen["injected"], seen["drawn"]) == (0, 8)
    assert seen["up"] == sorted(seen["up"]) == seen["down"][::-1]
