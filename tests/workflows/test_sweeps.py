"""Sweeps of any setting: choosing on validation videos, and the figures and tables of variants."""

import shlex
from pathlib import Path

import h5py
import numpy as np
import pytest

import vsbench
from vsbench.summarization.datasets.demo import write_demo

COLUMN = """
    @dataclass(frozen=True)
    class Config:
        column: int = 0
        sign: float = 1.0
        note: str = "a"

    def fit(train, config, context):
        yield Checkpoint(lambda video: 1 + config.sign * video.features[:, config.column])
"""
GRID = {"column": [1, 0], "sign": "1,-1"}


@pytest.fixture
def held(plugin):
    """Feature 1 is what the annotators like, and feature 0 is noise."""
    plugin(COLUMN, arguments="Config, deterministic=True")
    write_demo(Path("own.h5"), videos=10, shots=14, dim=8)
    with h5py.File("own.h5", "a") as file:
        for group in file.values():
            group["features"][:, 1] = 5 * group["gtscore"][()] ** 4
    Path("own.toml").write_text('data = "own.h5"\nfolds = [[5, 6, 7, 8, 9, 10]]\nseeds = 2\n')
    Path("held.toml").write_text('extends = "own.toml"\nvalidation = 0.75\n')
    return "held.toml"


def test_one_row_chooses_on_validation_labels_and_test_labels_change_nothing(held, cli, refused):
    (row,) = vsbench.run("mine", held, settings=GRID, choose="validation").itertuples()
    assert (row.settings, row.labels, row.variant) == ("column=0,1 sign=-1.0,1.0", "validation", False)
    dataset = vsbench.load_dataset(held)
    Path("check.toml").write_text(f'data = "own.h5"\nfolds = [{dataset.folds[0].validation}]\n')

    def validation_f(point):
        scores = {key: 1 + point[1] * each.features[:, point[0]] for key, each in dataset.items.items()}
        return vsbench.evaluate(scores, "check.toml").f_score.mean()

    points = [(column, sign) for column in (0, 1) for sign in (-1.0, 1.0)]
    column, sign = max(points, key=validation_f)
    assert (column, sign) != points[0]  # which a tie would give
    assert row.chosen_settings == f"column={column},sign={sign} column={column},sign={sign}"
    assert "column and sign chosen on validation labels" in row.notes
    assert {*vsbench.predictions("mine sign=1,-1 column=1,0").chosen} == {f"column={column} sign={sign}"}
    assert "0 jobs to run" in cli(*shlex.split(row.command)[1:])[1]

    with h5py.File("own.h5", "a") as file:  # the test videos' annotators now like the opposite
        for key in dataset.folds[0].test:
            file[key]["user_summary"][:] = file[key]["user_summary"][()] == 0
    (again,) = vsbench.run("mine", held, settings=GRID, choose="validation", runs="other").itertuples()
    assert (again.chosen_settings, again.f_score != row.f_score) == (row.chosen_settings, True)

    words = ["run", "mine", "--choose=validation", "--set=note=a,b", "--set=note=c"]
    (command, _) = cli(*words, f"--protocol={held}", "--dry-run")[0].splitlines()
    assert "--set note=a,b --set note=c --choose validation" in command
    assert "`validation = 0.2`" in refused(*words, "--protocol=own.toml")
    assert "several values" in refused(*words[:-1], f"--protocol={held}")


def test_variants_are_drawn_and_tabled_against_the_default(held, cli):
    rows = vsbench.run("mine", "own.toml", settings=GRID).set_index("settings")
    board = vsbench.compare()
    figure = vsbench.plot("sweep", "mine", setting="column", columns=["tau", "map50"])
    line, reference = figure.axes[0].lines
    assert line.get_ydata() == pytest.approx(rows.tau[["", "column=1"]].to_numpy())
    ends = np.array(figure.axes[0].collections[0].get_segments())[:, :, 1]
    assert ends == pytest.approx(rows.loc[["", "column=1"], ["tau_low", "tau_high"]].to_numpy())
    assert reference.get_ydata()[0] == board.query("kind == 'reference'").tau.max()
    assert figure.axes[1].lines[0].get_ydata()[1] == pytest.approx(rows.map50["column=1"])

    labels = ["--label=mine column=1: The liked one", "--label=tau: Kendall"]
    cli("table", "mine", "--ablation", "--columns=tau", "--out=a.md", "--out=a.tex", *labels)
    table = vsbench.table("mine", ablation=True, columns="tau").set_index("method")
    marks = table.filter(like="mark").iloc[:, 0].to_dict()
    for name in marks.keys() - {"mine"}:
        (test,) = (
            each for each in vsbench.compare([name, "mine"]).attrs["paired"] if each["metric"] == "tau"
        )
        assert marks[name] == ("higher" if test["difference"] > 0 else "lower") * (3 * test["p_value"] < 0.05)
    assert (marks["mine"], marks["mine column=1"], len(marks)) == ("", "higher", 4)
    text = Path("a.md").read_text()
    assert f"| The liked one | {rows.tau['column=1']:.3f} \u2191 |" in text
    assert "<br>Kendall" in text
    assert r"\uparrow" in Path("a.tex").read_text()
