import json
import re
from pathlib import Path

import pandas as pd
import pytest

import vsbench


@pytest.fixture
def board(results):
    def export(suffix, **options):
        vsbench.compare(runs=results / "runs", out=f"board.{suffix}", **options)
        return Path(f"board.{suffix}").read_text()

    return export


def test_csv_json_and_markdown(board, results, names):
    board("csv")
    table, records = pd.read_csv("board.csv"), json.loads(board("json"))
    promised = "method protocol settings features seeds folds labels f_score f_sd f_shifted"
    assert {*promised.split(), "f_oracle", "tau", "rho", "train_seconds"} <= set(table.columns)
    assert [row["f_score"] for row in records] == vsbench.compare(runs=results / "runs").f_score.tolist()
    assert table.f_score.tolist() == pytest.approx([row["f_score"] for row in records], rel=1e-14)
    assert set(names) <= {row["method"] for row in records}
    assert {"'=1+1", "'@x", *names[2:]} <= set(table.method)

    markdown = board("md")
    assert "<img" not in markdown
    first = markdown.split("\n\n")[1].splitlines()
    assert len({len(re.findall(r"(?<!\\)\|", line)) for line in first}) == 1


def test_latex_compiles_alone_and_as_an_input(board, latex):
    assert r"\toprule" in board("tex", per_video=True)
    latex("board", "booktabs")
