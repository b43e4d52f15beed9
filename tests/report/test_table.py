"""`vsbench table`."""

import re
from pathlib import Path

import pandas as pd
import pytest

import vsbench
from vsbench.report import blocks
from vsbench.summarization import Summarization

QUOTED = [
    {"method": name, "figures": {"f_score": 99.0}, "notes": ["from Table 9"], "labels": labels}
    for name, labels in [("Theirs", "none"), ("Tuned", "test")]
]


def test_each_cell_is_its_rows_figure_in_its_own_table(results):
    protocols = [results / "own.toml", results / "other.toml"]
    table = vsbench.table(protocol=protocols, runs=results / "runs", out="t.csv").set_index("method")
    assert table.columns[1].startswith("own,")
    for row in vsbench.compare(runs=results / "runs").itertuples():
        assert "SYNTHETIC" in row.table
        cells = table.loc[row.method, [f"{row.table}: {name}" for name in ("f_score", "f_score sd", "tau")]]
        assert cells.tolist() == pytest.approx([row.f_score, row.f_sd, row.tau], nan_ok=True)
        assert bool(table.loc[row.method, f"{row.table}: tau mark"]) == (row.tau_tied_with_best is True)
    assert table.loc["contrastive"].filter(like="own,").replace("", None).isna().all()
    assert "'=1+1" in set(pd.read_csv("t.csv").method)


def test_quoted_rows_stand_apart_and_are_never_best(cli, results, monkeypatch):
    monkeypatch.setattr(Summarization, "published", lambda self, protocol: QUOTED)
    where = ["--runs", results / "runs", "--protocol", results / "own.toml"]
    cli("table", *where, "--published", "--columns", "f_score", "--out", "t.md", "--out", "t.csv")
    table, markdown = pd.read_csv("t.csv").set_index("method"), Path("t.md").read_text()
    expected = [blocks.METHODS, blocks.REFERENCES, blocks.HUMAN, blocks.QUOTED, blocks.QUOTED_TEST_LABELS]
    assert table.block[["trsum-plus", "random", "human", "Theirs", "Tuned"]].tolist() == [
        b.title for b in expected
    ]
    best = table.iloc[:, 1].drop(["human", "Theirs", "Tuned"]).max()
    assert re.findall(r"\*\*([\d.]+)\*\*", markdown) == [f"{best:.1f}"]
    assert len(re.findall(r" \*[\d.]+\* ", markdown)) == (table.iloc[:, 3] == "tied").sum()
    letter = re.search(r"other features\*\*<sup>(\w)", markdown)[1]
    assert re.search(rf"^<sup>{letter}</sup> Not measured here.*From Table 9", markdown, re.MULTILINE)
    assert "<img" not in markdown
    assert len({len(re.findall(r"(?<!\\)\|", line)) for line in markdown.split("\n\n")[0].splitlines()}) == 1


def test_the_latex_compiles_and_fits_a_column(results, latex):
    table = vsbench.table(runs=results / "runs", out="table.tex")
    text, log = latex("table", "booktabs,graphicx")
    assert "Overfull" not in log
    assert all(words in text for words in ("SYNTHETIC", "onerror=alert(1)", "Imported predictions"))
    source = Path("table.tex").read_text()
    for mark, command in [("best", r"\textbf"), ("tied", r"\underline")]:
        assert source.count(command) == (table == mark).sum().sum() > 0


def test_mistakes_are_named(refused, results):
    runs = ["--runs", results / "runs"]
    assert "Did you mean 'tau'" in refused("table", *runs, "--columns", "tua", "--out", "t.md")
    assert ".tex, .md, .csv" in refused("table", *runs, "--out", "t.pdf")
    Path("protocol.md").write_text(f'data = "{results}/own.h5"\nfolds = 2\n')
    assert "also an input" in refused("table", "human", "--protocol", "protocol.md", "--out", "protocol.md")
    assert Path("protocol.md").read_text().startswith("data")
